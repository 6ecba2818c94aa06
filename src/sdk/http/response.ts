import type { IncomingHttpHeaders } from 'node:http';
import type { Clock } from '../../base/clock';
import { parseJson } from '../../base/json';
import { decodeText, oneLine } from '../../base/text';
import type { FailureCause } from '../../graph/reason';
import type { Delivery } from '../actor';

/** The parts of a request that a server may quote back. */
interface Sent {
  path: string;
  headers: Record<string, string>;
}

export class HttpResponse {
  readonly status: number;
  /** Names are in lower case. */
  readonly headers: IncomingHttpHeaders;
  readonly #chunks: Buffer[];
  readonly #sent: Sent;

  constructor(status: number, headers: IncomingHttpHeaders, chunks: Buffer[], sent: Sent) {
    this.status = status;
    this.headers = headers;
    this.#chunks = chunks;
    this.#sent = sent;
  }

  get ok(): boolean {
    return this.status >= 200 && this.status < 300;
  }

  bytes(): Buffer {
    return Buffer.concat(this.#chunks);
  }

  text(): string {
    return decodeText(this.bytes());
  }

  json<T = unknown>(): T {
    try {
      return parseJson(this.text()) as T;
    } catch {
      throw new Error(`The reply is not JSON (${this.summary()})`);
    }
  }

  /** The status and the start of the reply, fit for a log: without the request's path, query and credentials. */
  summary(): string {
    const { path, headers } = this.#sent;
    const credentials = Object.entries(headers)
      .filter(([name]) => !/^(content-type|accept|user-agent)$/i.test(name))
      .flatMap(([, value]) => [value, value.replace(/^\S+ /, '')]);
    const quotable = [path, ...path.split('?'), ...credentials].filter((each) => each.length >= SHORTEST_SECRET);
    // Secrets are removed before the text is shortened, since half of a secret would no longer be recognised.
    const reply = quotable.reduce((text, each) => text.replaceAll(each, '…'), this.text());
    const redirect = this.status >= 300 && this.status < 400 ? ' (a redirect, which is not followed)' : '';
    return `HTTP ${this.status}${redirect}${reply.trim() && `: ${oneLine(reply, 200)}`}`;
  }
}

const SHORTEST_SECRET = 6;
const DELIVERED: Delivery = { status: 'delivered' };
/** Statuses that a retry cannot change. 401 and 403 are not among them, since a credential can be put right. */
const FINAL = new Set([400, 404, 410, 413, 422]);
const CAUSES: Record<number, FailureCause> = {
  400: 'bad_request',
  401: 'credentials',
  403: 'credentials',
  413: 'bad_request',
  422: 'bad_request',
  429: 'rate_limit',
};

export function deliveryOf(response: HttpResponse, clock: Clock): Delivery {
  if (response.ok) return DELIVERED;
  const reason = response.summary();
  const cause = CAUSES[response.status];
  if (FINAL.has(response.status)) return { status: 'rejected', reason, cause };
  return { status: 'retry', reason, cause, retryAfterMs: retryAfterMs(response, clock) };
}

/** `Retry-After`, which holds either seconds or a date. */
export function retryAfterMs({ headers }: HttpResponse, clock: Clock): number | undefined {
  const value = String(headers['retry-after'] ?? '').trim();
  const ms = /^-?[\d.]+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - clock.now();
  return Number.isFinite(ms) ? Math.max(0, Math.ceil(ms)) : undefined;
}
