// The one HTTP client of the plugins. It loads undici, so import it only from a plugin's `load`. Timeouts and retries belong to the daemon.
import { addAbortListener } from 'node:events';
import type { Dispatcher } from 'undici';
import { isUnknownAuthority, messageOf, TRUST_AUTHORITY, UserError } from '../../base/errors';
import type { Attempt } from '../actor';
import type { Environment, Finding } from '../plugin';
import { connectorFor, credentialsIn } from './connection';
import { Exchange, openPool, type Server } from './exchange';
import { proxyFor } from './proxy';
import type { HttpResponse } from './response';

export { basicAuth } from './connection';
export { HttpError } from './exchange';
export { deliveryOf, HttpResponse, retryAfterMs } from './response';

export interface HttpRequest {
  /** Default: `POST` with a body, else `GET`. */
  method?: string;
  /** Follows the URL's own path, and may end in a query: `/hooks/agent`. Default: the URL as it is. */
  path?: string;
  /** They replace the client's headers of the same name, so give the names in lower case. */
  headers?: Record<string, string>;
  body?: string | Buffer;
  /**
   * Only the status matters. The body is read for at most a second and 64 KB, and the request succeeds even if the body
   * is longer or breaks off. By default the body is read whole, up to the body limit.
   */
  statusOnly?: boolean;
}

/** Talks to one server, over connections that it keeps open. It never follows a redirect. */
export class HttpClient {
  /** Scheme, host and port: the only part of the URL that may be shown. */
  readonly origin: string;
  readonly #url: URL;
  readonly #path: string;
  /** What goes before each path: the origin, which a plain HTTP proxy needs, or else nothing. */
  readonly #prefix: string;
  readonly #server: Server;
  readonly #pool: Dispatcher;
  readonly #headers: Record<string, string> = { 'user-agent': 'orgloop' };

  /** `env` may name a proxy. `headers` go with every request. A user and password in the URL become basic authentication. */
  constructor(url: string, env: Environment, headers: Record<string, string | number | boolean> = {}) {
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
      throw new UserError('bad-url', 'The URL is not an http:// or https:// address');
    }
    this.#url = new URL(url);
    const { origin, protocol, pathname, search } = this.#url;
    this.origin = origin;
    const proxy = proxyFor(this.#url, env);
    const isRelayed = proxy && protocol === 'http:';
    this.#prefix = isRelayed ? origin : '';
    this.#path = this.#prefix + pathname + search;
    this.#server = { origin, connect: connectorFor(this.#url, proxy) };
    this.#pool = openPool(this.#server);
    Object.assign(this.#headers, credentialsIn(this.#url, 'authorization'));
    if (isRelayed) Object.assign(this.#headers, credentialsIn(proxy, 'proxy-authorization'));
    for (const [name, value] of Object.entries(headers)) this.#headers[name.toLowerCase()] = headerValue(String(value));
  }

  /** Resolves with any status. Rejects with an `HttpError` when there is no reply, or on `cancel`. */
  send({ method, path, headers, body, statusOnly }: HttpRequest, cancel: Attempt | AbortSignal): Promise<HttpResponse> {
    const outgoing = {
      method: method ?? (body === undefined ? 'GET' : 'POST'),
      path: path === undefined ? this.#path : this.#prefix + this.#below(path),
      headers: { ...this.#headers, ...headers },
      body,
    };
    const exchange = new Exchange(this.#server, outgoing, statusOnly === true);
    let { response } = exchange;
    if ('onAbort' in cancel) cancel.onAbort(exchange.abort);
    else if (cancel.aborted) exchange.abort(cancel.reason);
    else {
      const listener = addAbortListener(cancel, () => exchange.abort(cancel.reason));
      response = response.finally(() => listener[Symbol.dispose]());
    }
    this.#pool.dispatch(outgoing, exchange);
    return response;
  }

  /** For `probe`: connects (with TLS, for https) and hangs up. It sends no request, so it can wake nobody. */
  async reach({ signal, offline }: { signal: AbortSignal; offline: boolean }): Promise<Finding[]> {
    if (offline) return [];
    try {
      await new Promise((resolve, reject) => {
        addAbortListener(signal, () => reject(new Error('no answer in time')));
        this.#server.connect((error, socket) => (error ? reject(error) : resolve(socket.destroy())));
      });
      return [{ category: 'service', status: 'ok', detail: `${this.origin} accepts connections` }];
    } catch (error) {
      const detail = `${this.origin} cannot be reached: ${messageOf(error)}`;
      const fix = isUnknownAuthority(error) ? TRUST_AUTHORITY : 'Start the service, or correct its URL.';
      return [{ category: 'service', status: 'warning', detail, fix }];
    }
  }

  #below(path: string): string {
    const { pathname, search } = this.#url;
    return pathname.replace(/\/+$/, '') + path + (path.includes('?') ? search.replace('?', '&') : search);
  }
}

/** A token command may print the scheme as well. */
export function bearerAuth(token: string): string {
  return headerValue(`Bearer ${token.replace(/^Bearer /, '')}`);
}

/** Headers are written one byte per character, so this is how text arrives as UTF-8. */
function headerValue(text: string): string {
  return Buffer.from(text).toString('latin1');
}
