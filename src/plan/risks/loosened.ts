import type { RiskNote } from '../../graph/risk';
import { hasReference, referencesIn } from '../../graph/variables';
import type { RiskContext } from './rule';

/** A bound before and after a change, with its default filled in. */
interface Bound<Value> {
  path: string;
  before: Value;
  after: Value;
  /** It is never asked about a value that holds a variable. */
  isLooser(after: Value, before: Value): boolean;
  /** As in "raised" or "cut". */
  verb: string;
}

/** Words a bound that is looser than it was. One that comes from a variable may be, whenever it changes. */
export function loosened<Value extends string | number>(
  { variables }: RiskContext,
  { path, before, after, isLooser, verb }: Bound<Value>,
): Pick<RiskNote, 'message' | 'identity'> | undefined {
  const identity = [path, before, after];
  if (before === after) {
    const changed = referencesIn(after).find(({ name }) => name in variables);
    if (!changed) return undefined;
    const message = `${path} may be ${verb}, since ${changed.name} has another value`;
    return { message, identity: [identity, variables[changed.name]] };
  }
  if (hasReference(before) || hasReference(after)) {
    return { message: `${path} may be ${verb}, from ${before} to ${after}`, identity };
  }
  return isLooser(after, before) ? { message: `${path} is ${verb} from ${before} to ${after}`, identity } : undefined;
}
