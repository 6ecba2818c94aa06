import { parseSpend } from '../../base/units';
import type { RiskNote } from '../../graph/risk';
import type { ActorSpec } from '../../graph/specs';
import { renamer } from '../moves';
import { loosened } from './loosened';
import type { RiskContext } from './rule';

/** An actor may spend more, or a route leaves an actor that has a limit for an agent that has none or a higher one. */
export function spendRaised(context: RiskContext): RiskNote[] {
  const { diff, facts } = context;
  const rename = renamer(diff.moves);
  return diff.nodes.flatMap(({ address, before, after }): RiskNote[] => {
    let note: Pick<RiskNote, 'message' | 'identity'> | undefined;
    if (before?.kind === 'actor' && after?.kind === 'actor') note = raised(context, 'spend', before, after);
    if (before?.kind === 'route' && after?.kind === 'route') {
      const former = diff.applied.nodes[`actor.${before.then.actor}`] as ActorSpec | undefined;
      const present = diff.desired.nodes[`actor.${after.then.actor}`] as ActorSpec | undefined;
      const isRedirected = rename('actor', before.then.actor) !== after.then.actor;
      if (former && present && isRedirected && facts.isAgent(present))
        note = raised(context, "Its actor's spend", former, present);
    }
    return note ? [{ code: 'spend-raised', address, ...note }] : [];
  });
}

function raised(
  context: RiskContext,
  path: string,
  { spend: before }: ActorSpec,
  { spend: after }: ActorSpec,
): Pick<RiskNote, 'message' | 'identity'> | undefined {
  if (before === undefined) return undefined;
  if (after === undefined) return { message: `${path} was ${before}, and now there is no limit`, identity: before };
  return loosened(context, { path, before, after, isLooser: allowsMore, verb: 'raised' });
}

/** At once, or in the long run. */
function allowsMore(limit: string, other: string): boolean {
  const own = parseSpend(limit);
  const others = parseSpend(other);
  return own.usd > others.usd || own.usd * others.perMs > others.usd * own.perMs;
}
