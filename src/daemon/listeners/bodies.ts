// Reads requests' bodies, so that neither large nor slow ones can exhaust memory or keep small ones out.
import type { IncomingMessage } from 'node:http';
import { promisify } from 'node:util';
import { codeOf } from '../../base/errors';
import { noteGarbage } from '../../base/heap';
import { formatSize } from '../../base/units';
import { HookRefusal } from '../../sdk/source';
import { forgetPayload } from '../../store/large-events';
import { expansionPool, largeEventPool, MOST_BYTES, SMALL_BYTES, smallBodyPool } from '../memory';

type End = (refusal?: HookRefusal) => void;

/** When memory is short, a body that has been arriving for this long gives way to the others. */
const SLOW_MS = 5000;

let bytesHeld = 0;
/** When each body that is still incomplete began, oldest first. */
const arriving = new Map<End, number>();

const tooManyRequests = (): HookRefusal => new HookRefusal(503, 'Too many requests at once');

/** Rejects with a `HookRefusal` as soon as it is clear that the body is too large. */
export function readBody(request: IncomingMessage, limit: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const tooLarge = (): HookRefusal =>
      new HookRefusal(413, `The body is larger than the limit of ${formatSize(limit)}`);
    const length = Number(request.headers['content-length']);
    if (length > limit) return reject(tooLarge());
    let body: Buffer | undefined = EMPTY;
    let size = 0;
    const end: End = (refusal) => {
      if (!body) return;
      if (refusal) reject(refusal);
      else resolve(size === body.length ? body : body.subarray(0, size));
      bytesHeld -= size;
      body = undefined;
      if (arriving.size > 0) arriving.delete(end);
    };
    request.on('data', (chunk: Buffer) => {
      if (!body) return;
      if (size + chunk.length > limit) return end(tooLarge());
      if (size === 0 && chunk.length !== length) arriving.set(end, performance.now());
      body = size === 0 ? chunk : append(body, size, chunk, length || limit);
      size += chunk.length;
      bytesHeld += chunk.length;
      if (!makeRoom(size)) end(tooManyRequests());
    });
    request.on('end', end);
    request.on('error', () => end(new HookRefusal(400, 'The request was cut short')));
  });
}

const DECOMPRESSORS = new Map<string, 'unzip' | 'brotliDecompress'>([
  ['gzip', 'unzip'],
  ['x-gzip', 'unzip'],
  ['deflate', 'unzip'],
  ['br', 'brotliDecompress'],
]);

/** Some senders put their charset in `Content-Encoding`. */
export function isCompressed(encoding: string | undefined): encoding is string {
  return encoding !== undefined && !/^(?:identity|utf-?8|)$/i.test(encoding);
}

/** Gives up as soon as it has made more than `limit` bytes. */
export async function expandBody(sent: Buffer, encoding: string, limit: number): Promise<Buffer> {
  const method = DECOMPRESSORS.get(encoding.toLowerCase());
  if (!method) throw new HookRefusal(415, 'Send the body uncompressed, or compressed with gzip, deflate or br');
  const zlib = await import('node:zlib');
  const decompress = promisify<Buffer, { maxOutputLength: number }, Buffer>(zlib[method]);
  bytesHeld += sent.length;
  const body = await expansionPool
    .during(limit, () => decompress(sent, { maxOutputLength: limit }))
    .catch((error: unknown) => {
      if (codeOf(error) !== 'ERR_BUFFER_TOO_LARGE') throw new HookRefusal(400, `The body is not valid ${encoding}`);
      noteGarbage(limit);
      throw new HookRefusal(413, `Expanded, the body is larger than the limit of ${formatSize(limit)}`);
    })
    .finally(() => {
      bytesHeld -= sent.length;
    });
  // Bodies expand faster than they are stored, so those that wait must fit beside the ones that came uncompressed.
  bytesHeld += body.length;
  const fits = makeRoom(body.length);
  bytesHeld -= body.length;
  if (!fits) throw tooManyRequests();
  return body;
}

const EMPTY = Buffer.alloc(0);

/**
 * Copies a chunk into one growing buffer, since a list of one-byte chunks would take a hundred times their size. The
 * buffer grows with what has arrived, so a false `Content-Length` reserves no memory.
 */
function append(body: Buffer, size: number, chunk: Buffer, most: number): Buffer {
  const needed = size + chunk.length;
  const target = needed <= body.length ? body : Buffer.allocUnsafe(Math.min(most, 8 * needed));
  if (target !== body) body.copy(target, 0, 0, size);
  chunk.copy(target, size);
  return target;
}

/** Whether a body of `size` bytes may go on arriving. Slow ones are turned away to let it. */
function makeRoom(size: number): boolean {
  const most = MOST_BYTES.unparsed - (size < SMALL_BYTES ? 0 : MOST_BYTES.keptForSmall);
  if (bytesHeld <= most) return true;
  for (const [end, since] of arriving) {
    // A small body displaces any unfinished one. Otherwise many small bodies that never end could keep it out.
    if (size >= SMALL_BYTES && performance.now() - since < SLOW_MS) break;
    end(tooManyRequests());
    if (bytesHeld <= most) return true;
  }
  return false;
}

/** Runs `handle`, which parses and stores a body of `size` bytes, once there is memory for that. */
export async function withMemoryFor<T>(size: number, handle: () => Promise<T>): Promise<T> {
  const pool = size < SMALL_BYTES ? smallBodyPool : largeEventPool;
  bytesHeld += size;
  if (!pool.tryTake(size)) await pool.take(size);
  try {
    forgetPayload();
    return await handle();
  } finally {
    bytesHeld -= size;
    noteGarbage(size);
    pool.give(size);
  }
}
