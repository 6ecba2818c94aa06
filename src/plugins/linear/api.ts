// Linear's GraphQL API, for the length of one poll, webhook or probe.
import type { Clock } from '../../base/clock';
import { type JsonObject, stringifyJson } from '../../base/json';
import { oneLine } from '../../base/text';
import { HttpClient, type HttpResponse, retryAfterMs } from '../../sdk/http/client';
import type { Token } from '../../sdk/http/token';
import type { Environment } from '../../sdk/plugin';
import { RateLimited, type Service, ServiceRefusal, timeOf, withinTime } from '../../sdk/polling/feeds';
import type { Page } from './resources';

export interface Connection {
  http: HttpClient;
  token: Token;
  /** A token from a command is an OAuth token, unless it looks like a key. */
  fromCommand: boolean;
  clock: Clock;
}

interface Reply<Data> {
  status: number;
  response: HttpResponse;
  data?: Data | null;
  errors: { message?: string; extensions?: { code?: string; type?: string } }[];
}

/** What was asked for has been deleted, or moved out of sight. */
export class NotFound extends Error {}

export function connect(baseUrl: string, env: Environment, rest: Omit<Connection, 'http'>): Connection {
  const url = `${baseUrl.replace(/(\/graphql)?\/*$/, '')}/graphql`;
  return { http: new HttpClient(url, env, { 'content-type': 'application/json' }), ...rest };
}

export class LinearApi implements Service {
  time = Number.NaN;
  readonly #connection: Connection;
  readonly #signal: AbortSignal;

  constructor(connection: Connection, signal: AbortSignal) {
    this.#connection = connection;
    this.#signal = signal;
  }

  async askTime(): Promise<void> {
    if (Number.isNaN(this.time)) await this.#send('{ viewer { id } }');
  }

  /** Errors may come with any status, and beside partial data, which would pass for the whole if it were used. */
  async query<Data>(query: string, variables: JsonObject): Promise<Data> {
    const reply = await this.#send<Data>(query, variables);
    const { response, data, errors } = reply;
    if (response.ok && data && errors.length === 0) return data;
    if (reply.status === 429 || says(reply, /^rate_?limited$/i))
      throw new RateLimited('Linear', this.#waitMs(response));
    const complaint = errors[0]?.message ? oneLine(errors[0].message, 200) : response.summary();
    if (isRefused(reply)) throw new ServiceRefusal(`Linear refused the key: ${complaint}`);
    throw new (/^entity not found/i.test(complaint) ? NotFound : Error)(`Linear answered: ${complaint}`);
  }

  /** Pages through the list that the query calls `name`. */
  async *pages<Node>(query: string, name: string, variables: JsonObject): AsyncIterable<Node[]> {
    for (let after: string | undefined, more = true; more; ) {
      const page = (await this.query<JsonObject>(query, { ...variables, after }))[name] as Page<Node>;
      yield page.nodes;
      after = nextCursor(page, after);
      more = after !== undefined;
    }
  }

  async #send<Data>(query: string, variables?: JsonObject): Promise<Reply<Data>> {
    const { http, token, fromCommand, clock } = this.#connection;
    const body = stringifyJson({ query, variables });
    return token.use(async (value) => {
      const isOauth = value.startsWith('lin_oauth_') || (fromCommand && !/^(lin_api_|Bearer )/.test(value));
      const headers = { authorization: isOauth ? `Bearer ${value}` : value };
      const response = await withinTime(clock, this.#signal, (signal) => http.send({ headers, body }, signal));
      this.time = timeOf(response, clock);
      const { data, errors } = response.text().startsWith('{') ? response.json<Partial<Reply<Data>>>() : NO_BODY;
      return { status: response.status, response, data, errors: errors ?? [] };
    }, isRefused);
  }

  /** Requests and complexity are limited apart. */
  #waitMs(response: HttpResponse): number | undefined {
    const header = (name: string): number => Number(response.headers[`x-ratelimit-${name}`]);
    const spent = header('requests-remaining') === 0 ? 'requests' : 'complexity';
    const untilReset = header(`${spent}-reset`) - this.time;
    return retryAfterMs(response, this.#connection.clock) ?? (untilReset > 0 ? untilReset : undefined);
  }
}

export function nextCursor({ pageInfo }: Page<unknown>, last: string | undefined): string | undefined {
  if (!pageInfo.hasNextPage) return undefined;
  if (!pageInfo.endCursor || pageInfo.endCursor === last) throw new Error("Linear's pages do not advance");
  return pageInfo.endCursor;
}

const NO_BODY = { data: undefined, errors: undefined };

function says({ errors }: Reply<unknown>, pattern: RegExp): boolean {
  return errors.some(({ extensions }) => pattern.test(extensions?.code ?? '') || pattern.test(extensions?.type ?? ''));
}

function isRefused(reply: Reply<unknown>): boolean {
  return reply.status === 401 || says(reply, /^authentication.error$/i);
}
