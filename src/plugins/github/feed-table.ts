import { runs, suites } from './check-feeds';
import {
  type GithubFeed,
  issueComments,
  issueEvents,
  openedIssues,
  openedPulls,
  pushes,
  reviewComments,
  reviews,
} from './feeds';
import { type Kind, OPT_IN_KINDS, polledKinds } from './kinds';

export interface FeedEntry {
  read: GithubFeed;
  kinds: Kind[];
  /** A list that takes the same permission as the feed, for `doctor` to try. */
  list: string;
  /** The feed stops before the quota is used up, so that the other feeds can still be read. */
  frugal?: true;
}

export const SUITES = 'check suites';

/** By the name that cursors and health use. The frugal ones come last. */
const FEEDS: Record<string, FeedEntry> = {
  'pull requests': { read: openedPulls, list: '/pulls', kinds: ['pull_request.opened'] },
  pushes: { read: pushes, list: '/pulls', kinds: ['pull_request.synchronize'] },
  issues: { read: openedIssues, list: '/issues', kinds: ['issues.opened'] },
  reviews: { read: reviews, list: '/pulls', kinds: ['pull_request.review_submitted', 'pull_request_review_comment'] },
  'review comments': { read: reviewComments, list: '/pulls/comments', kinds: ['pull_request_review_comment'] },
  comments: { read: issueComments, list: '/issues/comments', kinds: ['issue_comment', 'issue_comment.edited'] },
  'issue events': {
    read: issueEvents,
    list: '/issues/events',
    kinds: [
      'issues.labeled',
      'issues.assigned',
      'pull_request.closed',
      'pull_request.ready_for_review',
      ...OPT_IN_KINDS.filter((kind) => kind !== 'pull_request.synchronize'),
    ],
  },
  'workflow runs': { read: runs, list: '/actions/runs', kinds: ['workflow_run.completed'], frugal: true },
  [SUITES]: { read: suites, list: '/commits/HEAD/check-suites', kinds: ['check_suite.completed'], frugal: true },
};

/** The feeds that a source with these `events` reads. */
export function feedsFor(events: string[]): [name: string, feed: FeedEntry][] {
  const wanted = polledKinds(events);
  return Object.entries(FEEDS).filter(([, { kinds }]) => kinds.some((kind) => wanted.includes(kind)));
}
