// Builds every GitHub event, whether it was polled or pushed.
import { digest } from '../../base/digest';
import type { JsonObject } from '../../base/json';
import type { Emission } from '../../graph/event';
import { identify, secondsOf } from '../../sdk/polling/happening';
import { type Author, actorOf, loginOf, starterOf, writerOf } from './authors';
import type { Kind, OptInKind } from './kinds';
import type { Account, Comment, Delivery, Review, Run, Suite, Topic } from './resources';

export type CommentAction = 'created' | 'edited' | 'deleted';
export type PullAction = 'opened' | 'ready_for_review' | 'closed' | 'merged';

interface Parts {
  resource: string;
  /** What tells it from every other event of its kind in the repository. */
  identity: unknown[];
  by: Author;
  url: string | null | undefined;
  topic: Topic | undefined;
  provenance?: JsonObject;
  payload: JsonObject;
}

const PASSING = new Set(['success', 'neutral', 'skipped']);
/** What tells apart two events of one kind that happen to a pull request in the same second. */
const TARGETS: Partial<Record<OptInKind, (body: Delivery) => string | undefined>> = {
  'pull_request.assigned': (body) => body.assignee?.login,
  'pull_request.labeled': (body) => body.label?.name,
  'pull_request.review_requested': (body) => body.requested_reviewer?.login ?? body.requested_team?.slug,
  'pull_request.synchronize': (body) => body.after,
};

export class Normaliser {
  readonly #repo: string;

  constructor(repo: string) {
    this.#repo = repo;
  }

  review(pull: Topic, review: Review): Emission {
    const about = { review_id: review.id, review_state: review.state?.toUpperCase() };
    return this.#event('pull_request.review_submitted', {
      resource: `review-${review.id}`,
      identity: [review.id],
      by: writerOf(review),
      url: review.html_url,
      topic: pull,
      provenance: { ...ownerOf(pull), ...stateOf(pull), ...about },
      payload: {
        action: 'review_submitted',
        ...about,
        review_body: review.body ?? '',
        ...titleOf(pull),
        ...headOf(pull),
      },
    });
  }

  reviewComment(pull: Topic, comment: Comment, action: CommentAction = 'created'): Emission {
    const suffix = action === 'created' ? ('' as const) : (`.${action}` as const);
    const { diff_hunk, path } = comment;
    return this.#event(`pull_request_review_comment${suffix}`, {
      ...commentParts('comment', pull, comment, action),
      payload: {
        action: `review_comment${suffix}`,
        ...textOf(comment),
        ...titleOf(pull),
        ...headOf(pull),
        diff_hunk,
        path,
        line: comment.line ?? null,
        in_reply_to_id: comment.in_reply_to_id ?? null,
      },
    });
  }

  issueComment(issue: Topic, comment: Comment, action: CommentAction = 'created'): Emission {
    const kind = action === 'created' ? 'issue_comment' : (`issue_comment.${action}` as const);
    return this.#event(kind, {
      ...commentParts('issue-comment', issue, comment, action),
      payload: {
        action: kind,
        ...textOf(comment),
        issue_title: issue.title ?? '',
        issue_number: issue.number,
        is_pull_request: Boolean(issue.pull_request),
        ...(issue.pull_request && headOf(issue)),
      },
    });
  }

  /** `time` tells one closing, or one return from draft, from the next. */
  pull(pull: Topic, action: PullAction, time?: string | null): Emission {
    const merged = action === 'merged';
    const ended = merged || action === 'closed';
    return this.#event(`pull_request.${action}`, {
      resource: `pr-${pull.number}-${action === 'ready_for_review' ? 'ready' : action}`,
      identity: merged || action === 'opened' ? [pull.number] : [pull.number, secondsOf(time)],
      by: writerOf(pull),
      url: pull.html_url,
      topic: pull,
      provenance: { ...ownerOf(pull), ...(ended && { pr_state: action, pr_merged: merged }) },
      payload: {
        action,
        ...titleOf(pull),
        ...headOf(pull),
        base_ref: pull.base?.ref ?? '',
        ...(action === 'opened' && { draft: pull.draft ?? false, pr_body: pull.body ?? '' }),
        ...(ended && { merged }),
        ...(merged && { merged_by: loginOf(pull.merged_by) }),
      },
    });
  }

  issueOpened(issue: Topic): Emission {
    return this.#event('issues.opened', {
      resource: `issue-${issue.number}-opened`,
      identity: [issue.number],
      by: writerOf(issue),
      url: issue.html_url,
      topic: issue,
      payload: { action: 'opened', ...summaryOf(issue), issue_body: issue.body ?? '' },
    });
  }

  /** `target` is the label's name or the assignee's login. */
  issueTriaged(
    issue: Topic,
    action: 'labeled' | 'assigned',
    change: { target: string | undefined; actor: Account | null | undefined; time: string },
  ): Emission {
    const label = action === 'labeled' ? { label: change.target } : undefined;
    return this.#event(`issues.${action}`, {
      resource: `issue-${issue.number}-${action}-${change.target}`,
      identity: [issue.number, change.target, secondsOf(change.time)],
      // It takes triage rights, except that an issue template does it in the name of whoever opens the issue.
      by: actorOf(change.actor, [issue], 'team_member'),
      url: issue.html_url,
      topic: issue,
      provenance: label,
      payload: { action, ...summaryOf(issue), ...(label ?? { assignee: change.target }) },
    });
  }

  /** `body` is the webhook's, or as much of one as polling can put together. */
  optIn(kind: OptInKind, topic: Topic, body: Delivery, time: string | null | undefined): Emission {
    const [subject, action] = kind.split('.');
    const isPull = subject === 'pull_request';
    const isPush = action === 'synchronize';
    const target = TARGETS[kind]?.(body);
    return this.#event(kind, {
      resource: [isPull ? 'pr' : 'issue', topic.number, action, target].filter(Boolean).join('-'),
      identity: isPush ? [topic.number, target] : [topic.number, target ?? '', secondsOf(time)],
      // Only a push may come from someone who is neither the author nor has triage rights: another writer to a fork.
      by: actorOf(body.sender, [topic], isPush ? 'unknown' : 'team_member'),
      url: topic.html_url,
      topic,
      provenance: { ...(isPull && ownerOf(topic)), ...(action === 'labeled' && { label: target }) },
      payload: {
        ...body,
        ...(isPull ? { ...titleOf(topic), ...headOf(topic), base_ref: topic.base?.ref ?? '' } : summaryOf(topic)),
      },
    });
  }

  run(run: Run, pull: Topic | undefined): Emission {
    const { conclusion, head_branch, head_sha, run_number, run_attempt = 1 } = run;
    return this.#event('workflow_run.completed', {
      resource: `run-${run.id}`,
      identity: [run.id, run_attempt],
      by: starterOf(run, pull),
      url: run.html_url,
      topic: pull,
      provenance: pull ? ownerOf(pull) : { pr_author: loginOf(run.actor), labels: [] },
      payload: {
        action: PASSING.has(conclusion ?? '') ? 'workflow_run_completed' : 'workflow_run_failed',
        ...(pull && headOf(pull, head_branch)),
        workflow_name: run.name,
        run_id: run.id,
        run_number,
        run_attempt,
        conclusion,
        head_branch,
        head_sha,
      },
    });
  }

  suite(suite: Suite, pull: Topic | undefined): Emission {
    const { conclusion, status, head_branch, head_sha, before, after } = suite;
    return this.#event('check_suite.completed', {
      resource: `suite-${suite.id}`,
      // A suite that is run again keeps its id.
      identity: [suite.id, secondsOf(suite.updated_at)],
      by: { author: suite.app?.slug ?? 'unknown', author_type: 'bot' },
      url: suite.url,
      topic: pull,
      provenance: pull && ownerOf(pull),
      payload: {
        action: 'check_suite_completed',
        ...(pull && headOf(pull, head_branch)),
        app_name: suite.app?.name,
        conclusion,
        status,
        head_branch,
        head_sha,
        before,
        after,
      },
    });
  }

  /** Any other webhook keeps its whole body, and gains what filters on authors and labels read. */
  raw(kind: string, body: Delivery): Emission {
    const topic = body.pull_request ?? body.issue;
    return {
      provenance: {
        platform: 'github',
        platform_event: kind,
        ...actorOf(body.sender, [body.comment, body.review, topic], 'unknown'),
        ...(this.#repo && { repo: this.#repo }),
        ...(topic && { url: topic.html_url }),
        ...(body.pull_request && ownerOf(body.pull_request)),
      },
      payload: topic ? { ...body, ...listsOf(topic), ...(body.pull_request && headOf(body.pull_request)) } : body,
    };
  }

  #event(kind: Kind, { resource, identity, by, url, topic, provenance, payload }: Parts): Emission {
    const repo = this.#repo;
    return {
      ...identify('github', repo.toLowerCase(), kind, ...identity),
      provenance: { platform: 'github', platform_event: kind, resource_id: resource, ...by, repo, url, ...provenance },
      payload: { ...payload, ...listsOf(topic) },
    };
  }
}

export function mergedAt(topic: Topic): string | undefined {
  return topic.merged_at ?? topic.pull_request?.merged_at ?? undefined;
}

export function isMerged(topic: Topic): boolean {
  return topic.merged === true || mergedAt(topic) !== undefined;
}

/** A review that says nothing itself, and so consists of its comments. */
export function isBare({ state, body }: Review): boolean {
  return state?.toUpperCase() === 'COMMENTED' && !body;
}

/** GitHub wraps each reply in a review thread in a bare review of its own. */
export function areReplies(comments: Comment[]): boolean {
  return comments.length > 0 && comments.every(({ in_reply_to_id }) => in_reply_to_id);
}

function commentParts(prefix: string, topic: Topic, comment: Comment, action: CommentAction): Omit<Parts, 'payload'> {
  // Times are in whole seconds, and a bot may edit twice in one.
  const edit = action === 'edited' ? [secondsOf(comment.updated_at), digest(comment.body ?? '').slice(0, 8)] : [];
  return {
    resource: `${prefix}-${comment.id}${action === 'created' ? '' : `-${action}`}`,
    identity: [comment.id, ...edit],
    by: writerOf(comment),
    url: comment.html_url,
    topic,
    provenance: { ...ownerOf(topic), ...stateOf(topic) },
  };
}

const textOf = (comment: Comment) => ({ comment_id: comment.id, comment_body: comment.body ?? '' });
const titleOf = (pull: Topic) => ({ pr_title: pull.title ?? '', pr_number: pull.number });
const ownerOf = (pull: Topic) => ({ pr_author: loginOf(pull.user), labels: labelsOf(pull), pr_number: pull.number });
const summaryOf = (issue: Topic) => ({
  issue_title: issue.title,
  issue_number: issue.number,
  issue_state: issue.state,
});

/** What it takes to check a pull request out. The texts are empty if it could not be looked up. */
function headOf({ number, head, base }: Topic, knownBranch?: string | null): JsonObject {
  return {
    pr_number: number,
    head_ref: head?.ref ?? knownBranch ?? '',
    head_sha: head?.sha ?? '',
    head_repo: head?.repo?.full_name ?? '',
    from_fork: head?.repo?.id !== base?.repo?.id,
  };
}

function stateOf(topic: Topic): JsonObject {
  return { pr_state: isMerged(topic) ? 'merged' : (topic.state ?? ''), pr_merged: isMerged(topic) };
}

function labelsOf(topic: Topic | undefined): string[] {
  return (topic?.labels ?? []).flatMap((label) => (typeof label === 'string' ? label : (label.name ?? [])));
}

/** Always lists, since jq's `any` fails on null. */
function listsOf(topic: Topic | undefined): JsonObject {
  return {
    labels: labelsOf(topic).map((name) => ({ name })),
    assignees: (topic?.assignees ?? []).flatMap((account) => (account ? { login: account.login } : [])),
  };
}
