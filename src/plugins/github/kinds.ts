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

/**
 * These are frequent, so polling gives them only where `events` spells them out. Otherwise their webhooks are passed on
 * like any other. Either way the payload has GitHub's own fields.
 */
export const OPT_IN_KINDS = [
  'issues.closed',
  'issues.reopened',
  'pull_request.assigned',
  'pull_request.labeled',
  'pull_request.reopened',
  'pull_request.review_requested',
  'pull_request.synchronize',
] as const;

const PUSHED_KINDS = [
  'issue_comment.deleted',
  'pull_request_review_comment.deleted',
  'pull_request_review_comment.edited',
] as const;

export type OptInKind = (typeof OPT_IN_KINDS)[number];
export type Kind = (typeof POLLED_KINDS)[number] | OptInKind | (typeof PUSHED_KINDS)[number];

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

export function optsIn(events: string[], kind: string): kind is OptInKind {
  return events.includes(kind) && OPT_IN_KINDS.includes(kind as OptInKind);
}

export function polledKinds(events: string[]): string[] {
  return [
    ...POLLED_KINDS.filter((kind) => selects(events, kind)),
    ...OPT_IN_KINDS.filter((kind) => optsIn(events, kind)),
  ];
}

/** GitHub keeps adding webhooks, so without a list any name is possible. */
export function pushedKinds(events: string[]): string[] {
  return events.length === 0 ? [...POLLED_KINDS, ...OPT_IN_KINDS, ...PUSHED_KINDS, '*'] : [...new Set(expand(events))];
}
