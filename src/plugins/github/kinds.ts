/** What polling can see. Webhooks give these too, in the same shape. */
export const POLLED_KINDS = [
  'check_suite.completed',
  'issue_comment',
  'issue_comment.edited',
  'issues.assigned',
  'issues.labeled',
  'issues.opened',
  'pull_request.closed',
  'pull_request.merged',
  'pull_request.opened',
  'pull_request.ready_for_review',
  'pull_request.review_submitted',
  'pull_request_review_comment',
  'workflow_run.completed',
] as const;

const PUSHED_KINDS = [
  'issue_comment.deleted',
  'pull_request_review_comment.deleted',
  'pull_request_review_comment.edited',
] as const;

export type Kind = (typeof POLLED_KINDS)[number] | (typeof PUSHED_KINDS)[number];

const BRINGS = new Map<string, Kind[]>([
  ['issue_comment', ['issue_comment.edited', 'issue_comment.deleted']],
  ['pull_request.closed', ['pull_request.merged']],
  ['pull_request.merged', ['pull_request.closed']],
]);

const expand = (events: string[]): string[] => events.flatMap((name) => [name, ...(BRINGS.get(name) ?? [])]);

/** Whether a source with these `events` emits a kind. */
export function selects(events: string[], kind: string): boolean {
  if (events.length === 0) return true;
  return expand(events).some((name) => (name.endsWith('*') ? kind.startsWith(name.slice(0, -1)) : kind === name));
}

export function polledKinds(events: string[]): string[] {
  return POLLED_KINDS.filter((kind) => selects(events, kind));
}

/** GitHub keeps adding webhooks, so without a list any name is possible. */
export function pushedKinds(events: string[]): string[] {
  return events.length === 0 ? [...POLLED_KINDS, ...PUSHED_KINDS, '*'] : [...new Set(expand(events))];
}
