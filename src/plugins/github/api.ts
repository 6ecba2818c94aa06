// GitHub's REST API, for the length of one poll, webhook or probe. Requests go one at a time, as GitHub asks.
import type { Clock } from '../../base/clock';
import { readPath } from '../../base/dot-path';
import { parseJson } from '../../base/json';
import { oneLine } from '../../base/text';
import { HttpClient, type HttpResponse, retryAfterMs } from '../../sdk/http/client';
import type { Token } from '../../sdk/http/token';
import type { PluginContext } from '../../sdk/plugin';
import { RateLimited, type Service, ServiceRefusal, timeOf, withinTime } from '../../sdk/polling/feeds';
import type { Check, Topic } from './resources';

export interface Connection {
  http: HttpClient;
  /** The path that the API lies under: `/api/v3` on Enterprise Server. */
  root: string;
  token: Token;
  clock: Clock;
}

export class GithubError extends Error {
  readonly status: number;

  constructor(response: HttpResponse) {
    const needs = response.headers['x-accepted-github-permissions'];
    let hint = '';
    if (response.status === 403 && needs) hint = ` (the token needs ${oneLine(String(needs))})`;
    if (response.status === 404) hint = ' (the repository does not exist, or the token cannot see it)';
    super(`GitHub answered ${complaintOf(response)}${hint}`);
    this.status = response.status;
  }
}

const REDIRECTS = new Set([301, 302, 307]);
const MOST_REDIRECTS = 3;

export function connect(baseUrl: string, token: Token, { clock, env }: PluginContext): Connection {
  const { origin, pathname } = new URL(baseUrl);
  // With no version header GitHub serves 2022-11-28, and older Enterprise Servers have nothing to refuse.
  const http = new HttpClient(origin, env(), { accept: 'application/vnd.github+json' });
  return { http, root: pathname.replace(/\/+$/, ''), token, clock };
}

export class GithubApi implements Service {
  time = Number.NaN;
  /** Requests left in this hour, as of the last reply. */
  remaining = Number.NaN;
  readonly repo: string;
  readonly #connection: Connection;
  readonly #signal: AbortSignal;
  readonly #lookups = new Map<string, unknown>();

  constructor(connection: Connection, repo: string, signal: AbortSignal) {
    this.repo = repo;
    this.#connection = connection;
    this.#signal = signal;
  }

  /** The path of something in the repository. */
  path(suffix: string): string {
    return `${this.#connection.root}/repos/${this.repo.split('/').map(encodeURIComponent).join('/')}${suffix}`;
  }

  async askTime(): Promise<void> {
    // It costs no quota, and even a refusal carries the date.
    if (Number.isNaN(this.time)) await this.#send(`${this.#connection.root}/rate_limit`);
  }

  /** Gives a 200, or a 304 for an `etag` that still holds. Anything else throws. */
  async get(path: string, etag?: string): Promise<HttpResponse> {
    let response = await this.#send(path, etag);
    for (let hops = 0; REDIRECTS.has(response.status) && hops < MOST_REDIRECTS; hops++) {
      response = await this.#send(this.#local(String(response.headers.location)), etag);
    }
    if (response.ok || response.status === 304) return response;
    if (response.status === 401) throw new ServiceRefusal(`GitHub refused the token: ${complaintOf(response)}`);
    throw this.#rateLimit(response) ?? new GithubError(response);
  }

  nextPage({ headers }: HttpResponse): string | undefined {
    const url = /<([^>]+)>;\s*rel="next"/.exec(String(headers.link))?.[1];
    return url && this.#local(url);
  }

  /** Context for an event, which is better sent without it than not at all: undefined if it is gone or forbidden. */
  async lookUp<T>(suffix: string): Promise<T | undefined> {
    if (!this.#lookups.has(suffix)) {
      const response = await unless([403, 404, 410], this.get(this.path(suffix)));
      this.#lookups.set(suffix, response?.json());
    }
    return this.#lookups.get(suffix) as T | undefined;
  }

  /** What was looked up before a list was read may be older than the list. */
  forgetLookups(): void {
    this.#lookups.clear();
  }

  /** The pull request that a run or suite belongs to. GitHub links none when the branch is in a fork. */
  async pullOf(check: Check): Promise<Topic | undefined> {
    const number = linkedPull(check, this.repo);
    if (number !== undefined) return this.lookUp<Topic>(`/pulls/${number}`);
    const owner = check.head_repository?.owner?.login;
    if (!owner || !check.head_branch) return undefined;
    const head = encodeURIComponent(`${owner}:${check.head_branch}`);
    return (await this.lookUp<Topic[]>(`/pulls?state=open&head=${head}`))?.[0];
  }

  /** The issues API, through which a pull request's conversation comes, leaves out its branches. */
  async withBranches(issue: Topic): Promise<Topic> {
    const pull = issue.pull_request && (await this.lookUp<Topic>(`/pulls/${Number(issue.number)}`));
    return pull ? { ...issue, head: pull.head, base: pull.base } : issue;
  }

  async #send(path: string, etag?: string): Promise<HttpResponse> {
    const { http, token, clock } = this.#connection;
    const response = await token.use((value) => {
      const headers = { authorization: `Bearer ${value}`, ...(etag && { 'if-none-match': etag }) };
      return withinTime(clock, this.#signal, (signal) => http.send({ path, headers }, signal));
    });
    this.time = timeOf(response, clock);
    this.remaining = Number(response.headers['x-ratelimit-remaining']);
    return response;
  }

  /** The token goes to the configured server and no other, whatever a reply points at. */
  #local(link: string): string {
    const { origin } = this.#connection.http;
    const url = new URL(link, origin);
    if (url.origin !== origin) throw new Error(`GitHub pointed to ${url.origin}, which is not "base_url"`);
    return url.pathname + url.search;
  }

  #rateLimit(response: HttpResponse): RateLimited | undefined {
    if (response.status !== 403 && response.status !== 429) return undefined;
    const untilReset = Number(response.headers['x-ratelimit-reset']) * 1000 - this.time;
    const waitMs = retryAfterMs(response, this.#connection.clock) ?? (this.remaining === 0 ? untilReset : undefined);
    // A secondary limit may differ from a missing permission in nothing but its wording.
    const limited = response.status === 429 || waitMs !== undefined || /rate limit|abuse/i.test(response.text());
    return limited ? new RateLimited('GitHub', Number.isNaN(waitMs) ? undefined : waitMs) : undefined;
  }
}

/** Undefined in place of a refusal with one of these statuses. */
export async function unless<T>(statuses: number[], request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (error instanceof GithubError && statuses.includes(error.status)) return undefined;
    throw error;
  }
}

/** The list also names pull requests in other people's forks that pull from this branch. */
export function linkedPull({ pull_requests }: Check, repo: string): number | undefined {
  const isOurs = (url = `/${repo}`): boolean => url.toLowerCase().endsWith(`/${repo.toLowerCase()}`);
  return pull_requests?.find((each) => Number.isInteger(each?.number) && isOurs(each?.base?.repo?.url))?.number;
}

function complaintOf(response: HttpResponse): string {
  const isJson = String(response.headers['content-type']).includes('json');
  const message = isJson ? readPath(parseJson(response.text() || '{}'), ['message']) : undefined;
  return typeof message === 'string' ? `HTTP ${response.status}: ${oneLine(message, 200)}` : response.summary();
}
