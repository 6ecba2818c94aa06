// Where polling finds each kind of event about issues and pull requests.
import type { Emission } from '../../graph/event';
import { presumedPusher } from './authors';
import { OPT_IN_KINDS } from './kinds';
import { areReplies, isBare, mergedAt, type Normaliser } from './normaliser';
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
const UPDATED_PULLS = '/pulls?state=all&sort=updated&direction=desc&per_page=30';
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

export const issueEvents: GithubFeed = (reader, polling) =>
  reader.read<IssueEvent>({
    pages: reader.newestFirst<IssueEvent>('/issues/events?per_page=100', { by: created }),
    stamp: (entry) => [entry.id, entry.created_at],
    visit: (entry) => reader.sweep.offer(`${entry.id}`, entry.created_at, () => eventOfEntry(entry, reader, polling)),
  });

async function eventOfEntry(entry: IssueEvent, { api }: Reader, polling: Polling): Promise<Emission | undefined> {
  const { events, wants } = polling;
  const { event: action, issue, created_at: time, label, assignee, requested_reviewer, requested_team } = entry;
  const subject = issue?.pull_request ? 'pull_request' : 'issues';
  const kind = `${subject}.${action}`;
  if (!issue || !wants(kind)) return undefined;
  // Where an entry has one of these, its `actor` may be the person whom it was done to.
  const actor = entry.assigner ?? entry.review_requester ?? entry.actor;
  if (kind === 'issues.labeled') return events.issueTriaged(issue, 'labeled', { target: label?.name, actor, time });
  if (kind === 'issues.assigned')
    return events.issueTriaged(issue, 'assigned', { target: assignee?.login, actor, time });

  const topic = (issue.pull_request && (await api.pull(issue.number))) || issue;
  // The webhook knows only `closed_at`, which may be a second from the entry's time.
  const isLatestClose = action === 'closed' && Math.abs(Date.parse(topic.closed_at ?? '') - Date.parse(time)) <= 1000;
  const at = isLatestClose ? topic.closed_at : time;
  const optIn = OPT_IN_KINDS.find((each) => each === kind);
  if (optIn) {
    const about = issue.pull_request ? { pull_request: topic } : { issue };
    const body = { action, sender: actor, ...about, label, assignee, requested_reviewer, requested_team };
    return events.optIn(optIn, topic, body, at);
  }
  if (action === 'merged') return events.pull({ merged_by: actor, ...topic }, action);
  if (action === 'ready_for_review') return events.pull(topic, action, at);
  // A merge closes the pull request too, and has an entry of its own.
  const wasMerged = Date.parse(mergedAt(topic) ?? '') <= Date.parse(time) + 1000;
  return action === 'closed' && !wasMerged ? events.pull(topic, action, at) : undefined;
}

/** GitHub keeps no record of a push to a pull request, so each open one's head is compared with the last that was seen. */
export const pushes: GithubFeed = (reader, { events }) =>
  reader.read<Topic>({
    pages: listWithHeads(reader),
    stamp: (pull) => [`${pull.number} ${pull.head?.sha}`, pull.updated_at],
    async visit(pull) {
      const heads = reader.heads ?? {};
      const before = heads[pull.number];
      const after = pull.head?.sha;
      if (before && after && before !== after) {
        const body = { action: 'synchronize', sender: presumedPusher(pull), pull_request: pull, before, after };
        await reader.sweep.offer(`${pull.number} ${after}`, pull.updated_at, () =>
          events.optIn('pull_request.synchronize', pull, body, pull.updated_at),
        );
      }
      if (pull.state === 'open' && after) heads[pull.number] = after;
      else delete heads[pull.number];
    },
  });

async function* listWithHeads(reader: Reader): AsyncIterable<Topic[]> {
  if (!reader.heads) {
    const open = await reader.all<Topic>('/pulls?state=open&per_page=100');
    reader.heads = Object.fromEntries(open.map(({ number, head }) => [number, head?.sha ?? '']));
  }
  yield* reader.newestFirst<Topic>(UPDATED_PULLS, { by: updated });
}

/** There is no list of a repository's reviews, but submitting one updates its pull request. */
export const reviews: GithubFeed = (reader, { events, wants }) =>
  reader.read<Topic>({
    pages: reader.newestFirst<Topic>(UPDATED_PULLS, { by: updated }),
    stamp: (pull) => [pull.number, pull.updated_at],
    async visit(pull) {
      let all: Comment[] | undefined;
      for (const review of await reader.all<Review>(`/pulls/${pull.number}/reviews?per_page=100`, { watch: true })) {
        await reader.sweep.offer(`${review.id}`, review.submitted_at, async () => {
          // Comments drafted with a review appear when it is submitted, under the older times at which they were written.
          // The review's own list of them may leave out `line`.
          all ??= wants('pull_request_review_comment')
            ? await reader.all<Comment>(`/pulls/${pull.number}/comments?per_page=100`)
            : [];
          const own = all.filter((comment) => comment.pull_request_review_id === review.id);
          const comments = own.map((comment) => events.reviewComment(pull, comment));
          return isBare(review) && areReplies(own) ? comments : [events.review(pull, review), ...comments];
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
  // `since` only spares GitHub sorting all of history. It is rounded to a day, so that the URL and its ETag stay valid.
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
  const topic = list === 'pulls' ? await api.pull(number) : await api.lookUp<Topic>(`/issues/${number}`);
  return topic ?? ({ number } as Topic);
}
