// What the daemon's listeners share.
import type { Server, ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { codeOf, messageOf, UserError } from '../../base/errors';
import { stringifyJson } from '../../base/json';
import type { Binding } from '../settings';

/** Idle connections stay open longer than a load balancer's 60 seconds. A request that takes too long is ended. */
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
