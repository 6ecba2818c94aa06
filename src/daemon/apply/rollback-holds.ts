import { UserError } from '../../base/errors';
import type { ApplyRequest } from '../../control/api';
import { type Revision, uidOf } from '../../graph/revision';
import { findBroughtBack, heldAddresses } from '../../plan/brought-back';
import type { Edits } from '../../plan/diff';
import type { Records } from '../../store/queries';
import type { Transition } from '../../store/revisions';
import { SETTINGS_UID } from '../../store/rollback-holds';

/**
 * The holds that an apply makes and lifts. Throws if the apply would bring back what was rolled back and its plan did
 * not say so. A plan that was made against a copy of `state.json` does not know the holds.
 */
export async function holdsAfter(
  records: Records,
  request: ApplyRequest,
  { from, to, edits }: { from: Revision; to: Revision; edits: Edits },
): Promise<Transition['holds']> {
  const holds = from.serial === 0 ? [] : await records.rollbackHolds({ addresses: heldAddresses(edits.nodes) });
  const returning = findBroughtBack(holds, from.graph, edits);
  if (returning[0] && !request.liftsHolds) {
    throw new UserError(
      'rolled-back',
      `This would bring back what was rolled back in revision ${returning[0].rollback.serial}`,
      'Nothing was changed. Plan against the daemon to see what, and how to accept it.',
    );
  }
  const lifted = returning.flatMap(({ rollback: { serial }, parts }) =>
    parts.map(({ address }) => ({ serial, uid: address === 'settings' ? SETTINGS_UID : uidOf(from, address) })),
  );
  if (!request.isRollback) return { added: [], lifted };
  const undone = edits.nodes.map(({ address, after }) => uidOf(after ? to : from, address));
  return { added: [SETTINGS_UID, ...undone].map((uid) => ({ serial: to.serial, uid })), lifted };
}
