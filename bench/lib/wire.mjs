// Both ends of the traffic speak just enough HTTP on bare sockets: a real client and server would cost as much CPU as
// the program between them, and hide its differences.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

const HOST = '127.0.0.1';
const ACCEPTED = 'HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n';
const PATIENCE_MS = 60_000;

/** Text that any source carries through to the actor, by which the sink knows event number `n`. */
export const mark = (n) => `~~${n}~`;
const MARKS = /~~(\d+)~/g;

/** Gives the first truthy answer of `look`. */
export async function eventually(what, look, { everyMs = 2, patienceMs = PATIENCE_MS } = {}) {
  for (const end = performance.now() + patienceMs; performance.now() < end; await sleep(everyMs)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${what}`);
}

/** Listens on a free port until the scope ends, and gives the port. */
export async function serve(scope, server) {
  server.on('connection', (socket) => scope.defer(() => socket.destroy()));
  await once(server.listen(0, HOST), 'listening');
  scope.defer(() => server.close());
  return server.address().port;
}

function onMessages(socket, handle) {
  let text = '';
  let bodyAt = 0;
  let end = 0;
  socket.setNoDelay(true).on('data', (chunk) => {
    text += chunk.latin1Slice();
    while (text.length >= end) {
      if (end > 0) {
        handle(text.slice(0, bodyAt), text.slice(bodyAt, end));
        text = text.slice(end);
        end = 0;
      }
      bodyAt = text.indexOf('\r\n\r\n') + 4;
      if (bodyAt < 4) return;
      end = bodyAt + Number(/^content-length: (\d+)/im.exec(text.slice(0, bodyAt))?.[1] ?? 0);
    }
  });
}

/** An actor that accepts everything, and notes when each marked event first arrives. */
export class Sink {
  count = 0;
  lastAt = 0;

  static async open(scope, capacity = 0) {
    const sink = new Sink();
    sink.arrivals = new Float64Array(capacity);
    const server = createServer((socket) =>
      onMessages(
        socket.on('error', () => {}),
        (_head, body) => {
          sink.note(body);
          socket.write(ACCEPTED);
        },
      ),
    );
    sink.url = `http://${HOST}:${await serve(scope, server)}/`;
    return sink;
  }

  note(text) {
    const now = performance.now();
    for (const [, n] of text.matchAll(MARKS)) {
      if (this.arrivals[n] !== 0) continue;
      this.arrivals[n] = now;
      this.lastAt = now;
      this.count++;
    }
  }

  /** Gives the time at which the last of them came. */
  async reach(count) {
    await eventually(`${count} events at the actor`, () => this.count >= count);
    return this.lastAt;
  }
}

/**
 * Posts `request(n)` for each n from `from` up to `to`, or until `signal`. An event waits while `isEarly(n)`.
 * `onReply(n, sentAt)` hears of each 200, and any other reply is an error.
 */
export async function post(port, request, { from = 0, to, connections = 64, isEarly, onReply, signal }) {
  let next = from;
  const keepPosting = (resolve, reject) => {
    const socket = connect(port, HOST);
    let n = 0;
    let sentAt = 0;
    const send = () => {
      if (next >= to || signal?.aborted) return resolve(socket.destroy());
      if (socket.destroyed) return;
      if (isEarly?.(next)) return setTimeout(send, 1);
      n = next++;
      const { path = '/webhook/inbound', headers = '', body } = request(n);
      sentAt = performance.now();
      socket.write(
        `POST ${path} HTTP/1.1\r\nhost: ${HOST}\r\ncontent-type: application/json\r\n${headers}` +
          `content-length: ${body.length}\r\n\r\n${body}`,
        'latin1',
      );
    };
    socket.on('connect', send).on('error', reject);
    socket.on('close', () => reject(new Error('The listener hung up')));
    onMessages(socket, (head, body) => {
      if (!head.startsWith('HTTP/1.1 200')) return socket.destroy(new Error(`${head.split('\r')[0]}: ${body}`));
      onReply?.(n, sentAt);
      send();
    });
  };
  await Promise.all(Array.from({ length: connections }, () => new Promise(keepPosting)));
}

/** For `isEarly`: so many events a second, starting now. */
export function paced(perSecond, from = 0) {
  const began = performance.now();
  return (n) => n - from > ((performance.now() - began) * perSecond) / 1000;
}

/** Runs `work` while events trickle in. Gives the longest that one of them waited for its 200, in ms. */
export async function longestWaitDuring(port, request, work) {
  const done = new AbortController();
  const isEarly = paced(100);
  let longest = 0;
  const onReply = (_n, sentAt) => {
    longest = Math.max(longest, performance.now() - sentAt);
  };
  const posting = post(port, request, { to: Infinity, connections: 4, isEarly, onReply, signal: done.signal });
  await Promise.all([posting, work().finally(() => done.abort())]);
  return longest;
}
