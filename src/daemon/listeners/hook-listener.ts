import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { messageOf, UserError } from '../../base/errors';
import { LIMITS } from '../../base/limits';
import { didYouMean } from '../../base/suggest';
import { oneLine } from '../../base/text';
import { envFileOf } from '../../control/environment';
import { CAUSE } from '../../graph/event';
import { HookRefusal, type HookRequest } from '../../sdk/source';
import { accept, NotStored, reasonNotReady } from '../intake';
import type { Runtime } from '../runtime';
import type { LiveSource, Topology } from '../topology';
import type { Access } from './access';
import { expandBody, isCompressed, readBody, withMemoryFor } from './bodies';
import { close, listen, SERVER_TIMEOUTS, send, sendJson } from './http';

/** Answers a request under `/api/`. */
export type ApiHandler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

type Sent = Pick<HookRequest, 'headers' | 'body' | 'compressed'>;

const CAUSE_HEADER = CAUSE.header.toLowerCase();
const NO_QUERY = new URLSearchParams();

/**
 * The listener that senders reach. A request goes from `#answer` to `receive`, where its source makes events of it and
 * `accept` stores them. Nothing on this listener changes what the daemon runs.
 */
export class HookListener {
  url: string | undefined;
  readonly #runtime: Runtime;
  readonly #access: Access;
  readonly #serveApi: ApiHandler;
  readonly #server: Server;
  /** Requests that came between opening the port and the first revision going live. */
  #early: (() => void)[] | undefined = [];
  #storing = 0;
  #stopping = false;
  #onIdle: (() => void) | undefined;

  constructor(runtime: Runtime, access: Access, serveApi: ApiHandler) {
    this.#runtime = runtime;
    this.#access = access;
    this.#serveApi = serveApi;
    this.#server = createServer(SERVER_TIMEOUTS, (request, response) => {
      if (this.#early) this.#early.push(() => void this.#answer(request, response));
      else void this.#answer(request, response);
    });
  }

  async open(): Promise<void> {
    const { settings, startedAs } = this.#runtime;
    const setting = startedAs === undefined ? 'ORGLOOP_PORT' : `ORGLOOP_PORT in ${envFileOf(startedAs)}`;
    this.url ??= await listen(this.#server, settings.hooks, setting);
  }

  serve(): void {
    const early = this.#early ?? [];
    this.#early = undefined;
    for (const answer of early) answer();
  }

  /** Refuses new requests, and closes the port once those that are being stored have had their replies. */
  async stop(): Promise<void> {
    this.#stopping = true;
    if (this.#storing > 0) {
      await new Promise<void>((resolve) => {
        this.#onIdle = resolve;
      });
    }
    if (this.url) await close(this.#server);
  }

  /** Takes a request for `/webhook/…` or `/hooks/…`, however it came, and gives the body of its 200. */
  async receive(target: string, { headers, body, compressed }: Sent, local: boolean): Promise<unknown> {
    const runtime = this.#runtime;
    // This node's sources and secrets may be out of date. It answers 503, since a sender would not retry a 404 or 401.
    if (runtime.activity.revisionError) throw new HookRefusal(503, 'This node cannot run the latest revision');
    const { source, path, query } = locate(runtime.topology as Topology, target);
    if (this.#stopping) throw new HookRefusal(503, 'The daemon is stopping');
    this.#storing++;
    runtime.instanceTracker.acquire(source.instance);
    try {
      const received = source.instance.receive?.({ path, query, headers, body, compressed, local });
      const { events = [], verified = false, reply } = (received instanceof Promise ? await received : received) ?? {};
      // Any web page that a user opens can post to this machine, but it cannot sign, so its unsigned requests are
      // refused.
      if (headers.origin !== undefined && !verified) throw fromWebPage();
      const cause = headers[CAUSE_HEADER];
      if (typeof cause === 'string') for (const event of events) event.cause ??= cause;
      const ids = await accept(runtime, source, events, { verified: verified || undefined, local: local || undefined });
      return reply ? reply(ids) : { ok: true, event_id: ids[0] };
    } catch (error) {
      this.#noteRefusal(source, error);
      throw error;
    } finally {
      runtime.instanceTracker.release(source.instance);
      if (--this.#storing === 0) this.#onIdle?.();
    }
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { url = '/', method, headers } = request;
    let isReceived = false;
    try {
      if (headers.origin !== undefined && !this.#mayBeSigned(request)) throw fromWebPage();
      if (url.startsWith('/api/')) return await this.#serveApi(request, response);
      if (url.startsWith('/healthz')) {
        const error = this.#stopping ? 'stopping' : await reasonNotReady(this.#runtime);
        return sendJson(response, error ? 503 : 200, { ok: !error, error });
      }
      if (method !== 'POST') {
        locate(this.#runtime.topology as Topology, url);
        // Some senders register a webhook only once its address has answered this.
        if (method === 'HEAD') return send(response, 200, 'application/json', '');
        response.setHeader('allow', 'POST, HEAD');
        throw new HookRefusal(405, 'Use POST');
      }
      let sent: Sent = { headers, body: await readBody(request, LIMITS.bodyBytes) };
      const encoding = headers['content-encoding'];
      if (isCompressed(encoding)) {
        // No work is spent on a body that no source would take.
        locate(this.#runtime.topology as Topology, url);
        sent = await expanded(sent, encoding);
      }
      isReceived = true;
      const size = sent.body.length + (sent.compressed?.length ?? 0);
      const reply = await withMemoryFor(size, () => this.receive(url, sent, this.#access.isOwnHook(request)));
      if (typeof reply === 'string') send(response, 200, 'text/plain; charset=utf-8', reply);
      else sendJson(response, 200, reply);
    } catch (error) {
      const status = statusOf(error);
      if (method !== 'GET' && method !== 'HEAD') this.#noteTurnedAway(url, error, isReceived);
      if (status === 503) response.setHeader('retry-after', '5');
      sendJson(response, status, { error: status === 500 ? 'The source failed; see the log' : this.#describe(error) });
    }
  }

  /** Whether a request is for a source that checks signatures, as a hooks source may for some of its namespaces. */
  #mayBeSigned({ url = '/' }: IncomingMessage): boolean {
    if (!/^\/(?:webhook|hooks)\//.test(url)) return false;
    const { intake } = locate(this.#runtime.topology as Topology, url).source;
    return intake.push === 'signed' || intake.namespaces !== undefined;
  }

  #describe(error: unknown): string {
    return oneLine(this.#runtime.secrets.redact(messageOf(error)));
  }

  /** A sender that is turned away before any source sees its request must still leave a trace for `doctor`. */
  #noteTurnedAway(target: string, error: unknown, isReceived: boolean): void {
    const { activity, clock, topology } = this.#runtime;
    if (target.startsWith('/api/')) return;
    try {
      const { source } = locate(topology as Topology, target);
      if (!isReceived)
        this.#noteRefusal(source, error instanceof HookRefusal ? error : new HookRefusal(400, messageOf(error)));
    } catch (missing) {
      const count = (activity.misdirected?.count ?? 0) + 1;
      // Requests for other paths come from port scanners and not from a misconfigured sender, so they are not counted.
      if (/^\/(webhook|hook)/.test(target))
        activity.misdirected = { count, at: clock.now(), reason: this.#describe(missing) };
    }
  }

  #noteRefusal({ uid, name }: LiveSource, error: unknown): void {
    const { activity, clock, daemonLog } = this.#runtime;
    const health = activity.source(uid);
    health.refused++;
    const status = statusOf(error);
    const described = this.#describe(error);
    health.lastRefusal = { at: clock.now(), status, error: described, reason: `${status} ${described}` };
    if (status === 500) daemonLog.report('system.error', `source.${name}`, error, { source: name });
  }
}

function fromWebPage(): HookRefusal {
  return new HookRefusal(403, 'Requests from web pages are refused: this one has an Origin header, and is not signed');
}

async function expanded({ headers, body }: Sent, encoding: string): Promise<Sent> {
  const { 'content-encoding': _encoding, ...others } = headers;
  const full = await expandBody(body, encoding, LIMITS.bodyBytes);
  return { headers: { ...others, 'content-length': String(full.length) }, body: full, compressed: body };
}

export function statusOf(error: unknown): number {
  if (error instanceof HookRefusal) return error.status;
  if (error instanceof NotStored) return 503;
  return error instanceof UserError || error instanceof URIError ? 400 : 500;
}

/** Finds the source that takes a request for this URL, or throws a 404. */
function locate(
  { sources, namespaces }: Topology,
  target: string,
): Pick<HookRequest, 'path' | 'query'> & { source: LiveSource } {
  const mark = target.indexOf('?');
  const query = mark === -1 ? NO_QUERY : new URLSearchParams(target.slice(mark));
  const segments = (mark === -1 ? target : target.slice(0, mark)).split('/').filter(Boolean);
  const [area, name = '', ...rest] = target.includes('%') ? segments.map(decodeURIComponent) : segments;
  if (area === 'hooks') {
    const source = namespaces.get(name) ?? namespaces.get(name.toLowerCase()) ?? namespaces.get('*');
    if (source) return { source, path: [name, ...rest].filter(Boolean), query };
    throw new HookRefusal(404, `No hooks source takes the namespace "${name.slice(0, 100)}"`);
  }
  if (area !== 'webhook') throw new HookRefusal(404, 'Post to /webhook/<source> or /hooks/<namespace>');
  const source = sources.get(name);
  if (source?.intake.push) return { source, path: rest, query };
  const hint = source ? 'It is polled, and takes no requests.' : didYouMean(name.slice(0, 100), sources.keys());
  throw new HookRefusal(404, `No source takes requests at /webhook/${name}${hint ? `. ${hint}` : ''}`);
}
