// What the daemon's listeners share.
import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { codeOf, messageOf, UserError } from '../../base/errors';
import { stringifyJson } from '../../base/json';
import { formatSize } from '../../base/units';
import { HookRefusal } from '../../sdk/source';
import type { Binding } from '../settings';

/** Idle connections outlive a load balancer's minute; a sender that dawdles does not. */
export const SERVER_TIMEOUTS = {
  keepAliveTimeout: 75_000,
  headersTimeout: 20_000,
  requestTimeout: 60_000,
  connectionsCheckingInterval: 5000,
};

/** Resolves to the listener's URL. `variable` is the setting that chose the address. */
export function listen(server: Server, { host, port }: Binding, variable: string): Promise<string> {
  return new Promise((resolve, reject) => {
    server.once('error', (error) => {
      const why = codeOf(error) === 'EADDRINUSE' ? 'another program is using that port' : messageOf(error);
      reject(
        new UserError('cannot-listen', `Cannot listen on ${host}:${port}: ${why}`, `Choose another with ${variable}.`),
      );
    });
    server.listen({ host, port, backlog: 4096 }, () => {
      const reachable = { '0.0.0.0': '127.0.0.1', '::': '[::1]' }[host] ?? (host.includes(':') ? `[${host}]` : host);
      resolve(`http://${reachable}:${(server.address() as AddressInfo).port}`);
    });
  });
}

/** Lets replies that are being written leave, then drops whatever connections remain. */
export async function close(server: Server): Promise<void> {
  const closed = new Promise((resolve) => server.close(resolve));
  await new Promise(setImmediate);
  server.closeAllConnections();
  await closed;
}

export function sendJson(response: ServerResponse, status: number, body: unknown): void {
  send(response, status, 'application/json', stringifyJson(body));
}

export function send(response: ServerResponse, status: number, type: string, text: string): void {
  response.writeHead(status, ['content-type', type, 'content-length', String(Buffer.byteLength(text))]).end(text);
}

/** Many large requests at once must not exhaust memory, however slowly they come. */
const MOST_BYTES_HELD = 256 * 1024 * 1024;
let bytesHeld = 0;

/** Rejects with a `HookRefusal` as soon as it is clear that the body is too large. */
export function readBody(request: IncomingMessage, limit: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const tooLarge = (): HookRefusal =>
      new HookRefusal(413, `The body is larger than the limit of ${formatSize(limit)}`);
    if (Number(request.headers['content-length']) > limit) return reject(tooLarge());
    let chunks: Buffer[] | undefined = [];
    let size = 0;
    const end = (refusal?: HookRefusal): void => {
      if (!chunks) return;
      if (refusal) reject(refusal);
      else resolve(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks));
      bytesHeld -= size;
      chunks = undefined;
    };
    request.on('data', (chunk: Buffer) => {
      if (!chunks) return;
      chunks.push(chunk);
      size += chunk.length;
      bytesHeld += chunk.length;
      if (size > limit) end(tooLarge());
      else if (bytesHeld > MOST_BYTES_HELD && chunks.length > 1)
        end(new HookRefusal(503, 'Too many large requests at once'));
    });
    request.on('end', end);
    request.on('error', () => end(new HookRefusal(400, 'The request was cut short')));
  });
}

/** Parsed, a body takes up to twenty times its bytes, so large ones wait for each other as bytes. */
const PARSING = { freeBelow: 64 * 1024, atOnce: 4 * 1024 * 1024 };
let bytesParsed = 0;
const waiting: (() => void)[] = [];

/** Runs `handle`, which parses and stores `body`, once there is room for that. */
export function whenThereIsRoom<T>(body: Buffer, handle: () => Promise<T>): Promise<T> {
  if (body.length < PARSING.freeBelow) return handle();
  bytesHeld += body.length;
  return new Promise<void>((resolve) => {
    waiting.push(() => {
      bytesParsed += body.length;
      resolve();
    });
    admit();
  })
    .then(handle)
    .finally(() => {
      bytesHeld -= body.length;
      bytesParsed -= body.length;
      // Storing may never yield, and routing has to get its turn.
      setImmediate(admit);
    });
}

function admit(): void {
  while (waiting.length > 0 && bytesParsed < PARSING.atOnce) waiting.shift()?.();
}
