// Where polling finds each kind of event about issues and pull requests.
import { mergedAt, type Normaliser } from './normaliser';
import type { Reader } from './reader';
import type { Comment, IssueEvent, Review, Topic } from './resources';

export interface Polling {
  events: Normaliser;
  /** Spares the lookups for an event that would be left out anyway. */
  wants(kind: string): boolean;
  conclusions: string[];
  /** How long an edited comment must have been left alone. */
  quietMs: number;
}

export type GithubFeed = (reader: Reader, polling: Polling) => Promise<void>;

const DAY = 86_400_000;
const created = (item: { created_at: string }): string => item.created_at;
const updated = (item: { updated_at: string }): string => item.updated_at;

export const openedPulls: GithubFeed = (reader, { events }) =>
  reader.read<Topic>({
    pages: reader.newestFirst<Topic>('/pulls?state=all&sort=created&direction=desc&per_page=30', { by: created }),
    stamp: (pull) => [pull.number, pull.created_at],
    visit: (pull) => reader.sweep.offer(`${pull.number}`, pull.created_at, () => events.pull(pull, 'opened')),
  });

export const openedIssues: GithubFeed = (reader, { events }) =>
  reader.read<Topic>({
    pages: reader.newestFirst<Topic>('/issues?state=all&sort=created&direction=desc&per_page=50', { by: created }),
    stamp: (issue) => [issue.number, issue.created_at],
    async visit(issue) {
      if (issue.pull_request) return;
      await reader.sweep.offer(`${issue.number}`, issue.created_at, () => events.issueOpened(issue));
    },
  });

export const issueEvents: GithubFeed = (reader, { events, wants }) =>
  reader.read<IssueEvent>({
    pages: reader.newestFirst<IssueEvent>('/issues/events?per_page=100', { by: created }),
    stamp: (entry) => [entry.id, entry.created_at],
    visit: ({ id, event: action, issue, created_at: time, actor, assigner, assignee, label }) =>
      reader.sweep.offer(`${id}`, time, async () => {
        if (!issue) return undefined;
        if (!issue.pull_request) {
          if (action === 'labeled') return events.issueTriaged(issue, action, { target: label?.name, actor, time });
          if (action !== 'assigned') return undefined;
          return events.issueTriaged(issue, action, { target: assignee?.login, actor: assigner ?? actor, time });
        }
        if (action !== 'closed' && action !== 'merged' && action !== 'ready_for_review') return undefined;
        if (!wants(`pull_request.${action}`)) return undefined;
        const pull = (await reader.api.lookUp<Topic>(`/pulls/${issue.number}`)) ?? { ...issue, merged_by: actor };
        if (action !== 'closed') return events.pull(pull, action, time);
        // A merge closes the pull request too, and has an entry of its own.
        if (Date.parse(mergedAt(pull) ?? '') <= Date.parse(time) + 1000) return undefined;
        // The webhook knows only `closed_at`, which may be a second from the entry's time.
        const isLatest = Math.abs(Date.parse(pull.closed_at ?? '') - Date.parse(time)) <= 1000;
        return events.pull(pull, action, isLatest ? pull.closed_at : time);
      }),
  });

/** There is no list of a repository's reviews, but submitting one updates its pull request. */
export const reviews: GithubFeed = (reader, { events, wants }) =>
  reader.read<Topic>({
    pages: reader.newestFirst<Topic>('/pulls?state=all&sort=updated&direction=desc&per_page=30', { by: updated }),
    stamp: (pull) => [pull.number, pull.updated_at],
    async visit(pull) {
      const list = `/pulls/${pull.number}/reviews`;
      for (const review of await reader.all<Review>(`${list}?per_page=100`, { watch: true })) {
        await reader.sweep.offer(`${review.id}`, review.submitted_at, async () => {
          // Comments drafted with a review appear when it is submitted, under the older times at which they were written.
          const comments = wants('pull_request_review_comment')
            ? await reader.all<Comment>(`${list}/${review.id}/comments?per_page=100`)
            : [];
          return [events.review(pull, review), ...comments.map((comment) => events.reviewComment(pull, comment))];
        });
      }
    },
  });

export const reviewComments: GithubFeed = (reader, { events }) =>
  readComments(reader, '/pulls/comments', (comment) =>
    reader.sweep.offer(`${comment.id}`, comment.created_at, async () =>
      events.reviewComment(await topicOf(reader, comment, 'pulls'), comment),
    ),
  );

export const issueComments: GithubFeed = (reader, { events, quietMs }) =>
  readComments(reader, '/issues/comments', async (comment) => {
    const { id, created_at, updated_at, body } = comment;
    const build = (action: 'created' | 'edited') => async () =>
      events.issueComment(await reader.api.withBranches(await topicOf(reader, comment, 'issues')), comment, action);
    await reader.sweep.offer(`${id}`, created_at, build('created'));
    if (updated_at === created_at) return;
    if (quietMs > 0 && reader.api.time - Date.parse(updated_at) < quietMs) reader.sweep.postpone(updated_at);
    else await reader.sweep.offer(`${id} ${updated_at} ${body}`, updated_at, build('edited'));
  });

function readComments(reader: Reader, list: string, visit: (comment: Comment) => Promise<void>): Promise<void> {
  // `since` only spares GitHub sorting all of history. Whole days keep the URL still.
  const since = new Date(Math.floor((reader.sweep.from - 1000) / DAY) * DAY).toISOString().replace('.000', '');
  const query = `sort=updated&direction=desc&per_page=100&since=${since}`;
  return reader.read<Comment>({
    pages: reader.newestFirst<Comment>(`${list}?${query}`, { by: updated }),
    stamp: (comment) => [comment.id, comment.updated_at],
    visit,
  });
}

async function topicOf({ api }: Reader, comment: Comment, list: 'pulls' | 'issues'): Promise<Topic> {
  const number = Number((comment.pull_request_url ?? comment.issue_url)?.split('/').at(-1));
  return (await api.lookUp<Topic>(`/${list}/${number}`)) ?? ({ number } as Topic);
}
