// Reach knows no variable's value. It knows only where two graphs use the same one in the same way.
import type { Path } from '../base/dot-path';
import { canonicalJson, isObject } from '../base/json';
import { isLiteralName, mentionsVariable, referencesIn, substitute } from '../graph/variables';
import { mapMembers } from '../sdk/config/shape';
import { type Formula, literal, type Opaque } from '../sdk/meaning/formula';
import { fixedView, opaqueView, type View, withValue } from '../sdk/meaning/view';

export function hasVariable(written: unknown): boolean {
  return mentionsVariable(written) && referencesIn(written).length > 0;
}

/** The value that examples are run with: a variable has its default, or else the text `${NAME}`. */
export function standIn<T>(written: T): T {
  if (!mentionsVariable(written)) return written;
  if (typeof written !== 'string') return mapMembers(written, standIn) as T;
  const required = referencesIn(written).filter(({ fallback }) => fallback === undefined);
  const lookup = (name: string): string | undefined =>
    required.some((each) => each.name === name) || isLiteralName(name) ? `\${${name}}` : undefined;
  return substitute(written, lookup) as T;
}

/** The variables of one graph. */
export class Variables {
  readonly #revalued: ReadonlySet<string>;

  /** `revalued` are those that have another value in this graph than in the one that it is compared with. */
  constructor(revalued: ReadonlySet<string> = new Set()) {
    this.#revalued = revalued;
  }

  /** Equal for two values of a config only if they resolve to the same. */
  identify(written: unknown): string {
    const isRevalued = this.#revalued.size > 0 && referencesIn(written).some(({ name }) => this.#revalued.has(name));
    return `${canonicalJson(written)}${isRevalued ? ' revalued' : ''}`;
  }

  /** A statement that depends on the variables in `written` alone. */
  statement(written: unknown, withStandIn: Formula): Formula {
    if (!hasVariable(written)) return withStandIn;
    const opaque = this.#opaque(written);
    return literal({ key: opaque.identity, opaque: { ...opaque, standIn: withStandIn } });
  }

  test(view: View, path: Path, written: unknown, withStandIn: Formula): Formula {
    if (!hasVariable(written)) return withStandIn;
    const opaque = this.#opaque(written);
    return literal({ key: `${view.identify(path)} ${opaque.identity}`, opaque: { ...opaque, standIn: withStandIn } });
  }

  valueOf(written: unknown): View {
    const fixed = fixedView(standIn(written));
    if (!hasVariable(written)) return fixed;
    const opaque = this.#opaque(written);
    if (!isObject(written)) return opaqueView(opaque.identity, opaque, fixed);
    return Object.entries(written).reduce((map, [key, member]) => withValue(map, [key], this.valueOf(member)), fixed);
  }

  #opaque(written: unknown): Omit<Opaque, 'standIn'> {
    const names = referencesIn(written).map(({ name }) => name);
    const name = names.find((each) => this.#revalued.has(each)) ?? (names[0] as string);
    return { obstacle: { code: 'variable', name }, identity: this.identify(written) };
  }
}
