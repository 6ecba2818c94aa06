import type { IncomingHttpHeaders } from 'node:http';
import type { Socket } from 'node:net';
import { type Dispatcher, Pool } from 'undici';
import { codeOf, messageOf } from '../../base/errors';
import { LIMITS } from '../../base/limits';
import { formatSize } from '../../base/units';
import type { Connector } from './connection';
import { HttpResponse } from './response';

export interface Outgoing {
  method: string;
  path: string;
  headers: Record<string, string>;
  body: string | Buffer | undefined;
}

export interface Server {
  origin: string;
  connect: Connector;
}

/** No reply came. The message names the server and nothing else of the URL. */
export class HttpError extends Error {
  override readonly name = 'HttpError';
  readonly code: string | undefined;

  constructor(origin: string, cause: unknown) {
    super(`${origin}: ${messageOf(cause)}`);
    this.code = codeOf(cause);
  }
}

const STATUS_ONLY_LIMIT = { bytes: 64 * 1024, ms: 1000 };
const HUNG_UP = new Set<unknown>(['UND_ERR_SOCKET', 'ECONNRESET', 'EPIPE']);
/** Errors that ended a connection which had already served a reply. */
const onUsedConnection = new WeakSet<Error>();

function noteIfUsed(this: Socket, error: Error): void {
  if (this.bytesRead > 0) onUsedConnection.add(error);
}

/** Idle connections close by themselves and do not keep the process alive, so a pool needs no closing. */
export function openPool({ origin, connect }: Server): Dispatcher {
  return new Pool(origin, {
    // Time limits are the caller's.
    headersTimeout: 0,
    bodyTimeout: 0,
    connect: (_options, done) =>
      connect((...result) => {
        result[1]?.on('error', noteIfUsed);
        done(...result);
      }),
  });
}

/** One request and its reply. */
export class Exchange implements Dispatcher.DispatchHandler {
  readonly response: Promise<HttpResponse>;
  readonly #server: Server;
  readonly #outgoing: Outgoing;
  readonly #statusOnly: boolean;
  readonly #chunks: Buffer[] = [];
  #resolve!: (response: HttpResponse) => void;
  #reject!: (error: Error) => void;
  #controller: Dispatcher.DispatchController | undefined;
  #timer: NodeJS.Timeout | undefined;
  #headers: IncomingHttpHeaders | undefined;
  #status = 0;
  #bytes = 0;
  #resent = false;
  #over = false;

  constructor(server: Server, outgoing: Outgoing, statusOnly: boolean) {
    this.#server = server;
    this.#outgoing = outgoing;
    this.#statusOnly = statusOnly;
    this.response = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
  }

  /** Settles at once, even while the connection is still being made. */
  readonly abort = (reason: Error): void => {
    if (this.#over) return;
    this.#fail(reason);
    this.#controller?.abort(reason);
  };

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#controller = controller;
    if (this.#over) controller.abort(new Error('cancelled'));
  }

  onResponseStart(_: unknown, status: number, headers: IncomingHttpHeaders): void {
    if (status < 200) return;
    this.#status = status;
    this.#headers = headers;
    if (this.#statusOnly) this.#timer = setTimeout(cutOff, STATUS_ONLY_LIMIT.ms, this);
  }

  onResponseData(_: unknown, chunk: Buffer): void {
    const limit = this.#statusOnly ? STATUS_ONLY_LIMIT.bytes : LIMITS.bodyBytes;
    this.#chunks.push(chunk);
    this.#bytes += chunk.length;
    if (this.#bytes > limit) this.abort(new Error(`the reply is larger than the limit of ${formatSize(limit)}`));
  }

  onResponseEnd(): void {
    this.#over = true;
    clearTimeout(this.#timer);
    this.#resolve(new HttpResponse(this.#status, this.#headers ?? {}, this.#chunks, this.#outgoing));
  }

  onResponseError(_: unknown, error: Error): void {
    if (this.#over) return;
    const stale = !this.#headers && HUNG_UP.has(codeOf(error)) && onUsedConnection.has(error);
    if (stale && !this.#resent) this.#resend();
    else this.#fail(error);
  }

  /** The server closed an idle connection just as we used it. Others in the pool may be closed too, so this opens a new one. */
  #resend(): void {
    this.#resent = true;
    this.#controller = undefined;
    openPool(this.#server).dispatch({ ...this.#outgoing, reset: true }, this);
  }

  #fail(error: Error): void {
    if (this.#statusOnly && this.#headers) this.onResponseEnd();
    else this.#reject(new HttpError(this.#server.origin, error));
    this.#over = true;
  }
}

function cutOff(exchange: Exchange): void {
  exchange.abort(new Error('the reply does not end'));
}
