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
  /** By the name in the config: the id of each repository that has been renamed. Following a redirect costs quota. */
  moved: Map<string, string>;
}

export class GithubError extends Error {
  readonly status: number;
  readonly refusesFineGrainedToken: boolean;

  constructor(response: HttpResponse) {
    const needs = response.headers['x-accepted-github-permissions'];
    let hint = '';
    if (response.status === 403 && needs) hint = ` (the token needs ${oneLine(String(needs))})`;
    if (response.status === 404) hint = ' (the repository does not exist, or the token cannot see it)';
    super(`GitHub answered ${complaintOf(response)}${hint}`);
    this.status = response.status;
    this.refusesFineGrainedToken = response.status === 403 && /by personal access token/.test(response.text());
  }
}

const REDIRECTS = new Set([301, 302, 307]);
const MOST_REDIRECTS = 3;
/** Besides 422, what GitHub may answer for a pull request whose diff is too large to work out. */
const TOO_LARGE = [406, 500, 502, 504];

export function connect(baseUrl: string, token: Token, { clock, env }: PluginContext): Connection {
  const { origin, pathname } = new URL(baseUrl);
  // No version header is sent: GitHub then serves 2022-11-28, and an older Enterprise Server might refuse one.
  const http = new HttpClient(origin, env(), { accept: 'application/vnd.github+json' });
  return { http, root: pathname.replace(/\/+$/, ''), token, clock, moved: new Map() };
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
    let response = await this.#send(this.#afterMove(path), etag);
    for (let hops = 0; REDIRECTS.has(response.status) && hops < MOST_REDIRECTS; hops++) {
      const target = this.#local(String(response.headers.location));
      const id = /\/repositories\/(\d+)/.exec(target)?.[1];
      // An issue that was transferred is redirected too, to another repository and under another number.
      if (id && target === this.#afterMove(path, id)) this.#connection.moved.set(this.repo, id);
      response = await this.#send(target, etag);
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
      const response = await unless([403, 404, 410, 422], this.get(this.path(suffix)));
      this.#lookups.set(suffix, response?.json());
    }
    return this.#lookups.get(suffix) as T | undefined;
  }

  /** One that is too large to be read alone is taken from the list, which has no diffs, or else as an issue. */
  async pull(number: number): Promise<Topic | undefined> {
    const suffix = `/pulls/${number}`;
    const whole = await unless(TOO_LARGE, this.lookUp<Topic>(suffix));
    if (whole) return whole;
    this.#lookups.set(suffix, undefined);
    const recent = await this.lookUp<Topic[]>('/pulls?state=all&sort=updated&direction=desc&per_page=100');
    return recent?.find((each) => each.number === number) ?? this.lookUp<Topic>(`/issues/${number}`);
  }

  /** What was looked up before a list was read may be older than the list. */
  forgetLookups(): void {
    this.#lookups.clear();
  }

  /** The pull request that a run or suite belongs to. GitHub links none when the branch is in a fork. */
  async pullOf(check: Check): Promise<Topic | undefined> {
    const number = linkedPull(check);
    if (number !== undefined) return this.pull(number);
    const owner = check.head_repository?.owner?.login;
    if (!owner || !check.head_branch) return undefined;
    const head = encodeURIComponent(`${owner}:${check.head_branch}`);
    return (await this.lookUp<Topic[]>(`/pulls?state=open&head=${head}`))?.[0];
  }

  /** The issues API, through which a pull request's conversation comes, leaves out its branches. */
  async withBranches(issue: Topic): Promise<Topic> {
    const pull = issue.pull_request && (await this.pull(Number(issue.number)));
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

  #afterMove(path: string, id = this.#connection.moved.get(this.repo)): string {
    const old = this.path('');
    if (id === undefined || !(path === old || path.startsWith(`${old}/`))) return path;
    return `${this.#connection.root}/repositories/${id}${path.slice(old.length)}`;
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
export function linkedPull({ pull_requests, repository }: Check): number | undefined {
  const isOurs = (id: number | undefined): boolean => id === undefined || id === repository?.id;
  return pull_requests?.find((each) => Number.isInteger(each?.number) && isOurs(each?.base?.repo?.id))?.number;
}

function complaintOf(response: HttpResponse): string {
  const isJson = String(response.headers['content-type']).includes('json');
  const message = isJson ? readPath(parseJson(response.text() || '{}'), ['message']) : undefined;
  return typeof message === 'string' ? `HTTP ${response.status}: ${oneLine(message, 200)}` : response.summary();
}
