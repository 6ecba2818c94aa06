// The fields that `normaliser.ts` gives each kind. Reach takes a field that is not listed here to be absent.
import { referencesIn } from '../../graph/variables';
import { all, any, type Formula } from '../../sdk/meaning/formula';
import {
  ANY_MAP,
  AUTHOR_TYPE,
  BOOLEAN,
  type EventShape,
  type Field,
  type Fields,
  INTEGER,
  listOf,
  mapOf,
  nullable,
  oneOf,
  openMapOf,
  optional,
  requestsOf,
  TEXT,
} from '../../sdk/meaning/shape';
import { isFoundBy, isInAnyCase, isOneOf } from '../../sdk/meaning/value-tests';
import { AS_ARRIVED } from '../../sdk/meaning/view';
import { knownEvents } from './config';
import { type Kind, OPT_IN_KINDS, type OptInKind, optsIn, polledKinds, pushedKinds, selects } from './kinds';

/** The part of a source's config that decides which events come. */
interface Watched {
  events: string[];
  authors: string[];
  conclusions: string[];
  /** The only repository that it takes events from, if there is one. */
  repo?: string;
  /** The rest, which cannot be put as conditions on the events. */
  selection: unknown;
  polls: boolean;
  /** Absent if it takes no webhooks. */
  push?: 'signed' | 'unsigned';
}

const CONCLUSION = nullable(
  oneOf(
    'failure',
    'success',
    'cancelled',
    'timed_out',
    'action_required',
    'neutral',
    'skipped',
    'stale',
    'startup_failure',
  ),
);
/** So a list of names that is taken for one name matches nobody. */
const LOGIN: Field = { ...TEXT, format: isFoundBy(/^[^,\s]+$/, 'example') };
const AUTHOR = { platform: oneOf('github'), author: LOGIN, author_type: AUTHOR_TYPE };
const OWNER = { pr_author: LOGIN, labels: listOf(TEXT), pr_number: INTEGER };
const MAYBE_OWNER = { pr_author: optional(LOGIN), labels: optional(listOf(TEXT)), pr_number: optional(INTEGER) };
const STATE = { pr_state: oneOf('open', 'closed', 'merged', ''), pr_merged: BOOLEAN };
const LISTS = { labels: listOf(mapOf({ name: TEXT })), assignees: listOf(mapOf({ login: TEXT })) };
const TITLE = { pr_title: TEXT, pr_number: INTEGER };
const COMMENT = { comment_id: INTEGER, comment_body: TEXT };
const ISSUE = { issue_title: nullable(TEXT), issue_number: INTEGER, issue_state: nullable(oneOf('open', 'closed')) };
const REVIEW = {
  review_id: INTEGER,
  review_state: nullable(oneOf('CHANGES_REQUESTED', 'APPROVED', 'COMMENTED', 'DISMISSED', 'PENDING')),
};
const HEAD = { head_ref: TEXT, head_sha: TEXT, head_repo: TEXT, from_fork: BOOLEAN };
/** Present if the event is about a pull request. */
const MAYBE_HEAD = Object.fromEntries(
  Object.entries({ pr_number: INTEGER, ...HEAD }).map(([name, field]) => [name, optional(field)]),
);
const CHECK = { ...MAYBE_HEAD, conclusion: CONCLUSION, head_branch: nullable(TEXT), head_sha: nullable(TEXT) };

type Parts = { provenance?: Fields; payload: Fields };

function reviewComment(action: string): Parts {
  return {
    provenance: { ...OWNER, ...STATE },
    payload: {
      action: oneOf(action),
      ...COMMENT,
      ...TITLE,
      ...HEAD,
      diff_hunk: nullable(TEXT),
      path: nullable(TEXT),
      line: nullable(INTEGER),
      in_reply_to_id: nullable(INTEGER),
    },
  };
}

function issueComment(action: string): Parts {
  return {
    provenance: { ...OWNER, ...STATE },
    payload: {
      action: oneOf(action),
      ...COMMENT,
      issue_title: TEXT,
      issue_number: INTEGER,
      is_pull_request: BOOLEAN,
      ...MAYBE_HEAD,
    },
  };
}

function pull(action: string, payload: Fields, provenance?: Fields): Parts {
  return {
    provenance: { ...OWNER, ...provenance },
    payload: { action: oneOf(action), ...TITLE, ...HEAD, base_ref: TEXT, ...payload },
  };
}

/** Their payloads have the fields of GitHub's webhook as well. */
const OPT_IN_PARTS: Record<OptInKind, Parts> = {
  'issues.closed': { payload: { action: oneOf('closed'), ...ISSUE } },
  'issues.reopened': { payload: { action: oneOf('reopened'), ...ISSUE } },
  'pull_request.assigned': pull('assigned', {}),
  'pull_request.labeled': pull('labeled', {}, { label: nullable(TEXT) }),
  'pull_request.reopened': pull('reopened', {}),
  'pull_request.review_requested': pull('review_requested', {}),
  'pull_request.synchronize': pull('synchronize', {}),
};

const PARTS: Record<Exclude<Kind, OptInKind>, Parts> = {
  'issues.opened': { payload: { action: oneOf('opened'), ...ISSUE, issue_body: TEXT } },
  issue_comment: issueComment('issue_comment'),
  'pull_request.opened': pull('opened', { draft: BOOLEAN, pr_body: TEXT }),
  'pull_request.review_submitted': {
    provenance: { ...OWNER, ...STATE, ...REVIEW },
    payload: { action: oneOf('review_submitted'), ...REVIEW, review_body: TEXT, ...TITLE, ...HEAD },
  },
  pull_request_review_comment: reviewComment('review_comment'),
  'pull_request.ready_for_review': pull('ready_for_review', {}),
  'pull_request.closed': pull(
    'closed',
    { merged: oneOf(false) },
    { pr_state: oneOf('closed'), pr_merged: oneOf(false) },
  ),
  'pull_request.merged': pull(
    'merged',
    { merged: oneOf(true), merged_by: TEXT },
    { pr_state: oneOf('merged'), pr_merged: oneOf(true) },
  ),
  'issues.labeled': {
    provenance: { label: nullable(TEXT) },
    payload: { action: oneOf('labeled'), ...ISSUE, label: nullable(TEXT) },
  },
  'issues.assigned': { payload: { action: oneOf('assigned'), ...ISSUE, assignee: nullable(TEXT) } },
  'workflow_run.completed': {
    provenance: { ...OWNER, pr_number: optional(INTEGER) },
    payload: {
      action: oneOf('workflow_run_failed', 'workflow_run_completed'),
      workflow_name: nullable(TEXT),
      run_id: INTEGER,
      run_number: nullable(INTEGER),
      run_attempt: INTEGER,
      ...CHECK,
    },
  },
  'check_suite.completed': {
    provenance: { author_type: oneOf('bot'), ...MAYBE_OWNER },
    payload: {
      action: oneOf('check_suite_completed'),
      app_name: nullable(TEXT),
      status: nullable(TEXT),
      before: nullable(TEXT),
      after: nullable(TEXT),
      ...CHECK,
    },
  },
  'issue_comment.edited': issueComment('issue_comment.edited'),
  'issue_comment.deleted': issueComment('issue_comment.deleted'),
  'pull_request_review_comment.edited': reviewComment('review_comment.edited'),
  'pull_request_review_comment.deleted': reviewComment('review_comment.deleted'),
};

export function shapesOf(watched: Watched): EventShape[] {
  const { authors, conclusions, repo, polls, push } = watched;
  const varies = (value: unknown): boolean => referencesIn(value).length > 0;
  const selection = [watched.selection, ...[watched.events, authors, conclusions, repo].filter(varies)];
  const among = (path: string[], values: string[]): Formula => varies(values) || AS_ARRIVED.test(path, isOneOf(values));
  const isByAuthor = (name: string): Formula => AS_ARRIVED.test(['provenance', 'author'], isInAnyCase(name));
  const where = all([
    repo === undefined || among(['provenance', 'repo'], [repo]),
    authors.length === 0 || varies(authors) || any(authors.map(isByAuthor)),
  ]);

  const events = knownEvents(watched.events);
  const polled = polls ? polledKinds(events) : [];
  const pushed = requestsOf(push);
  const selected = Object.entries(PARTS).filter(([kind]) => selects(events, kind));
  const optedIn = Object.entries(OPT_IN_PARTS).filter(([kind]) => optsIn(events, kind));
  const shapes = [...selected, ...optedIn].map(([kind, { provenance, payload }]): EventShape => {
    const isRun = kind === 'workflow_run.completed';
    return {
      kinds: [kind],
      provenance: { ...AUTHOR, resource_id: TEXT, repo: TEXT, url: nullable(TEXT), ...provenance },
      payload: (optsIn(events, kind) ? openMapOf : mapOf)({ ...payload, ...LISTS }),
      where: isRun ? all([where, among(['payload', 'conclusion'], conclusions)]) : where,
      selection,
      arrivals: polled.includes(kind) ? ['polled', ...pushed] : pushed,
    };
  });
  // Where a variable stands in `events`, an opt-in kind may have either shape.
  const shaped = [...Object.keys(PARTS), ...OPT_IN_KINDS.filter((kind) => [watched.events].flat().includes(kind))];
  const others: EventShape = {
    kinds: pushedKinds(events).filter((kind) => !shaped.includes(kind)),
    exceptKinds: shaped,
    provenance: { ...AUTHOR, repo: optional(TEXT), url: nullable(TEXT), ...MAYBE_OWNER },
    payload: ANY_MAP,
    where,
    selection,
    arrivals: pushed,
  };
  return [...shapes, others];
}
