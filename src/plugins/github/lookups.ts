// What a webhook leaves out or gets wrong, asked of the REST API. A lookup that fails must not cost the event.
import { messageOf } from '../../base/errors';
import type { PluginContext } from '../../sdk/plugin';
import { withinTime } from '../../sdk/polling/feeds';
import { type Connection, GithubApi, linkedPull } from './api';
import { isTeam } from './authors';
import { isRepoName } from './config';
import type { Authored, Check, Comment, Delivery, Repository, Review, Topic } from './resources';

/** GitHub waits ten seconds for our answer, and one webhook takes at most three lookups. */
const TIMEOUT_MS = 3000;
/** Someone who leaves the organization counts as a member for at most this long. */
const MEMBERSHIP_MS = 10 * 60_000;
const MOST_AUTHORS = 1000;

export class Lookups {
  /** Undefined without a token. */
  readonly #connection: Connection | undefined;
  readonly #context: PluginContext;
  /** By repository and login, oldest first. */
  readonly #authors = new Map<string, { isMember: boolean; until: number }>();
  /** By the name in the config. */
  readonly #ids = new Map<string, number>();

  constructor(connection: Connection | undefined, context: PluginContext) {
    this.#connection = connection;
    this.#context = context;
  }

  /** A repository that is renamed or transferred sends its new name, and keeps its id. */
  async isFrom(repo: string, { repository }: Delivery): Promise<boolean> {
    if (repository?.full_name?.toLowerCase() === repo.toLowerCase()) return true;
    if (repository?.id === undefined) return false;
    const id =
      this.#ids.get(repo) ?? (await this.#ask(repo, "The repository's id", (api) => api.lookUp<Repository>('')))?.id;
    if (id !== undefined) this.#ids.set(repo, id);
    return repository.id === id;
  }

  /** Without a lookup, the link alone stands for the pull request. */
  async pullOf(repo: string, check: Check): Promise<Topic | undefined> {
    const number = linkedPull(check);
    const link = number === undefined ? undefined : ({ number } as Topic);
    return (await this.#ask(repo, 'The pull request behind an event', (api) => api.pullOf(check))) ?? link;
  }

  async withBranches(repo: string, issue: Topic): Promise<Topic> {
    return (await this.#ask(repo, 'The pull request behind an event', (api) => api.withBranches(issue))) ?? issue;
  }

  commentsOf(repo: string, pull: Topic, review: Review): Promise<Comment[] | undefined> {
    const list = `/pulls/${Number(pull.number)}/reviews/${Number(review.id)}/comments?per_page=100`;
    return this.#ask(repo, "A review's comments", (api) => api.lookUp<Comment[]>(list));
  }

  /**
   * A webhook shows a private member of the organization as an outsider, where the API shows a member. So what `login`
   * wrote is read again. Undefined if the API gave no answer.
   */
  async isPrivateMember(repo: string, login: string, body: Delivery): Promise<boolean | undefined> {
    const path = pathOfWriting(login, body);
    if (!this.#connection || !path || body.repository?.owner?.type === 'User') return false;
    const key = `${repo} ${login}`;
    const now = this.#context.clock.now();
    const known = this.#authors.get(key);
    if (known && now < known.until) return known.isMember;

    return this.#ask(repo, "An author's membership", async (api) => {
      const written = await api.lookUp<Authored>(path);
      // It has been deleted, which says nothing about its author.
      if (written?.user?.login !== login) return false;
      this.#authors.delete(key);
      if (this.#authors.size >= MOST_AUTHORS) this.#authors.delete(this.#authors.keys().next().value as string);
      this.#authors.set(key, { isMember: isTeam(written), until: now + MEMBERSHIP_MS });
      return isTeam(written);
    });
  }

  async #ask<T>(repo: string, subject: string, lookUp: (api: GithubApi) => Promise<T>): Promise<T | undefined> {
    const connection = this.#connection;
    if (!connection || !isRepoName(repo)) return undefined;
    const ask = (signal: AbortSignal): Promise<T> => lookUp(new GithubApi(connection, repo, signal));
    try {
      return await withinTime(this.#context.clock, undefined, ask, TIMEOUT_MS);
    } catch (error) {
      this.#context.warn(`${subject} could not be looked up: ${messageOf(error)}`);
      return undefined;
    }
  }
}

/** Where the API has the part of a webhook that `login` wrote. */
function pathOfWriting(login: string, { comment, review, pull_request, issue }: Delivery): string | undefined {
  const topic = pull_request ?? issue;
  if (!topic) return undefined;
  const number = Number(topic.number);
  if (comment?.user?.login === login) return `/${pull_request ? 'pulls' : 'issues'}/comments/${Number(comment.id)}`;
  if (review?.user?.login === login) return `/pulls/${number}/reviews/${Number(review.id)}`;
  return topic.user?.login === login ? `/issues/${number}` : undefined;
}
