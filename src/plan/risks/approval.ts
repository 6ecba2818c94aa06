// Changes that let a wake start without the approval that it needed, or that it would need by default.
import { type ApprovalMode, invitedTypes } from '../../graph/approval';
import type { RiskNote } from '../../graph/risk';
import type { RouteSpec } from '../../graph/specs';
import { approvalOf, defaultApprovalOf } from '../limits';
import type { RiskContext } from './rule';

const STRICTNESS: Record<ApprovalMode, number> = { never: 0, strangers: 1, always: 2 };

export function approvalWeakened({ diff, facts, isFirst }: RiskContext): RiskNote[] {
  return diff.nodes.flatMap(({ address, before, after }): RiskNote[] => {
    if (after?.kind !== 'route' || isFirst) return [];
    const earlier = before as RouteSpec | undefined;
    const note = (message: string, identity: unknown): RiskNote[] => [
      { code: 'approval-weakened', address, message, identity },
    ];
    const actor = `actor.${after.then.actor}`;
    const byDefault = defaultApprovalOf(after, diff.desired, facts);
    // A route that is new, or new to agents, is held to the default. One that leaves them loses only that default.
    const isComparable =
      earlier && (earlier.wake?.approval || defaultApprovalOf(earlier, diff.applied, facts) === byDefault);
    const was = isComparable ? approvalOf(earlier, diff.applied, facts) : byDefault;
    const is = approvalOf(after, diff.desired, facts);
    if (STRICTNESS[is] < STRICTNESS[was]) {
      const whose = is === 'never' ? "even strangers' events" : "the team's events";
      const from = isComparable ? `was ${was}, and is now ${is}` : `is ${is}`;
      return note(`wake.approval ${from}, so ${whose} wake ${actor} with nobody asked`, [was, is]);
    }
    const known = isComparable ? invitedTypes(earlier) : [];
    const invited = invitedTypes(after).filter((type) => !known.includes(type));
    if (is !== 'strangers' || was === 'never' || invited.length === 0) return [];
    return note(
      `It asks for ${invited.join(' and ')} authors by name, so they wake ${actor} with no approval`,
      invited,
    );
  });
}
