// Turns a webhook into the event that polling would give for the same thing.
import { isObject } from '../../base/json';
import type { Emission } from '../../graph/event';
import { HookRefusal } from '../../sdk/source';
import type { HeardComments } from './heard-comments';
import { optsIn, selects } from './kinds';
import { areReplies, isBare, isMerged, type Normaliser } from './normaliser';
import type { Check, Comment, Delivery, Review, Topic } from './resources';

export interface Receiving {
  events: Normaliser;
  /** The config's `events`. */
  selected: string[];
  conclusions: string[];
  heard: HeardComments;
  pullOf(check: Check): Promise<Topic | undefined>;
  withBranches(issue: Topic): Promise<Topic>;
  commentsOf(pull: Topic, review: Review): Promise<Comment[] | undefined>;
}

/** `kind` is GitHub's name for the webhook and its action. Text in place of an event is the reason for none. */
export async function eventOf(kind: string, body: Delivery, receiving: Receiving): Promise<Emission | string> {
  const { events, selected, conclusions, pullOf } = receiving;
  const part = <Key extends keyof Delivery>(key: Key): NonNullable<Delivery[Key]> => {
    const value = body[key];
    if (value && isObject(value)) return value;
    throw new HookRefusal(400, `The body has no "${key}"`);
  };
  const action = body.action;
  const isComment = action === 'created' || action === 'edited' || action === 'deleted';

  if (isComment && kind === `issue_comment.${action}`) {
    return events.issueComment(await receiving.withBranches(part('issue')), part('comment'), action);
  }
  if (isComment && kind === `pull_request_review_comment.${action}`) {
    if (action === 'created') receiving.heard.add(part('comment'));
    return events.reviewComment(part('pull_request'), part('comment'), action);
  }
  if (kind.startsWith('issues.') && body.issue?.pull_request) return 'The issue is a pull request';
  if (optsIn(selected, kind)) {
    const topic = part(kind.startsWith('issues.') ? 'issue' : 'pull_request');
    return events.optIn(kind, topic, body, action === 'closed' ? topic.closed_at : topic.updated_at);
  }
  const triage = (target: string | undefined) => ({ target, actor: body.sender, time: part('issue').updated_at });

  switch (kind) {
    case 'pull_request_review.submitted': {
      const pull = part('pull_request');
      const review = part('review');
      if (isBare(review) && selects(selected, 'pull_request_review_comment')) {
        const comments = await receiving.commentsOf(pull, review);
        const wrapsReply = comments ? areReplies(comments) : await receiving.heard.wrapsReply(review);
        if (wrapsReply) return 'The review only wraps a reply, which is an event of its own';
      }
      return events.review(pull, review);
    }
    case 'pull_request.opened':
      return events.pull(part('pull_request'), 'opened');
    case 'pull_request.ready_for_review':
      return events.pull(part('pull_request'), 'ready_for_review', body.pull_request?.updated_at);
    case 'pull_request.closed': {
      const pull = part('pull_request');
      return events.pull(pull, isMerged(pull) ? 'merged' : 'closed', pull.closed_at);
    }
    case 'issues.opened':
      return events.issueOpened(part('issue'));
    case 'issues.labeled':
      return events.issueTriaged(part('issue'), 'labeled', triage(body.label?.name));
    case 'issues.assigned':
      return events.issueTriaged(part('issue'), 'assigned', triage(body.assignee?.login));
    case 'workflow_run.completed': {
      const run = { repository: body.repository, ...part('workflow_run') };
      if (!conclusions.includes(run.conclusion ?? '')) return `The run's conclusion is not among "conclusions"`;
      return events.run(run, await pullOf(run));
    }
    case 'check_suite.completed':
      return events.suite(part('check_suite'), await pullOf({ repository: body.repository, ...part('check_suite') }));
    default:
      return events.raw(kind, body);
  }
}
