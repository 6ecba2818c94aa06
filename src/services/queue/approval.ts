import type { ApprovalRequest, DecisionRequest } from '../../control/api';
import type { ApprovalDecision } from '../../graph/approval';
import { requireDaemon } from '../daemon/connect';
import type { Host } from '../host';

export interface ApprovalReview {
  request: ApprovalRequest;
  now: number;
  /** Absent while the wake still waits. */
  decision?: ApprovalDecision;
}

/** `isConfirmed` is given what the actor would be told, and the decision covers exactly that. */
export async function decideApproval(
  host: Host,
  { id, verdict }: Omit<DecisionRequest, 'shown'>,
  isConfirmed: (review: ApprovalReview) => Promise<boolean>,
): Promise<ApprovalReview> {
  const daemon = await requireDaemon(host);
  const request = await daemon.approvalRequest({ id });
  const review = { request, now: host.clock.now() };
  if (!(await isConfirmed(review))) return review;
  const decision = await daemon.decide({ id: request.id, verdict, shown: request.digest });
  return { ...review, decision };
}
