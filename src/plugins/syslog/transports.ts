import { createSocket } from 'node:dgram';
import { lookup } from 'node:dns/promises';
import { addAbortListener, once } from 'node:events';
import { connect, type NetConnectOpts, type Socket } from 'node:net';
import { oneLine } from '../../base/text';
import type { Environment } from '../../sdk/plugin';
import { runProgram } from '../../sdk/process/run';

/** One datagram a message. Sending them one after another also keeps a burst from flooding the receiver. */
export async function sendDatagrams(host: string, port: number, messages: readonly string[]): Promise<void> {
  // A name such as localhost often has both kinds of address, and a server that listens only on IPv4.
  const { address, family } = await lookup(host, { verbatim: false });
  const socket = createSocket(family === 6 ? 'udp6' : 'udp4');
  try {
    await once(socket.bind(), 'listening');
    for (const message of messages) {
      await new Promise((resolve, reject) => {
        socket.send(message, port, address, (error, sent) => (error ? reject(error) : resolve(sent)));
      });
    }
  } finally {
    socket.close();
  }
}

/** A TCP or Unix stream with one message a line, connected again whenever it is found closed. */
export class LineStream {
  readonly #target: NetConnectOpts;
  #socket: Socket | undefined;

  constructor(target: NetConnectOpts) {
    this.#target = target;
  }

  async send(messages: readonly string[], signal: AbortSignal): Promise<void> {
    const listener = addAbortListener(signal, () => this.#socket?.destroy(signal.reason));
    try {
      const socket = this.#socket?.writable ? this.#socket : await this.#connect();
      await new Promise<void>((resolve, reject) => {
        socket.write(`${messages.join('\n')}\n`, (error) => (error ? reject(error) : resolve()));
      });
    } finally {
      listener[Symbol.dispose]();
    }
  }

  close(): void {
    this.#socket?.destroy();
  }

  async #connect(): Promise<Socket> {
    this.close();
    // Reading is how we notice that the server hung up. An error between writes only closes the socket.
    const socket = connect(this.#target).on('error', () => {});
    this.#socket = socket.resume();
    await once(socket, 'connect');
    return socket;
  }
}

/** Node cannot open a Unix datagram socket, so util-linux's `logger` does. Each line starts with its priority. */
export async function sendThroughLogger(
  { path, app_name }: { path: string; app_name: string },
  lines: readonly string[],
  { env, signal }: { env: Environment; signal: AbortSignal },
): Promise<void> {
  const args = [`--socket=${path}`, `--tag=${app_name}`, '--udp', '--prio-prefix', '--socket-errors=on', '--size=8192'];
  const input = `${lines.join('\n')}\n`;
  const result = await runProgram({ command: 'logger', args, input, env: { PATH: env.PATH }, signal });
  if (result.ok && !result.stderr) return;
  const detail = `${result.summary}${result.stderr && `: ${oneLine(result.stderr)}`}`;
  throw new Error(`${path} is a datagram socket, which needs util-linux's "logger" program, and that ${detail}`);
}
