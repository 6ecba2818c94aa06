// How a server is reached: directly, or through a proxy.
import type { RequestOptions } from 'node:http';
import type { Socket } from 'node:net';
import { unescape as percentDecode } from 'node:querystring';
import { promisify } from 'node:util';
import { buildConnector } from 'undici';
import { messageOf } from '../../base/errors';
import { bareHost, portOf } from './proxy';

const TUNNEL_TIMEOUT_MS = 10_000;
const direct = buildConnector({});

export type Connector = (done: buildConnector.Callback) => void;

/** Gives sockets on which requests to `url` can be written. With a proxy and no TLS, they must name the whole URL. */
export function connectorFor(url: URL, proxy: URL | undefined): Connector {
  const open = (to: URL, httpSocket?: Socket): Promise<Socket> =>
    new Promise((resolve, reject) => {
      const { host, protocol, port } = to;
      direct({ host, hostname: bareHost(to), protocol, port, httpSocket }, (error, socket) =>
        error ? reject(error) : resolve(socket),
      );
    });
  const through = async (proxy: URL): Promise<Socket> => {
    const isTunnelled = url.protocol === 'https:';
    const socket = await open(proxy)
      .then((opened) => (isTunnelled ? tunnel(opened, url, proxy) : opened))
      .catch((error: unknown) => {
        throw new Error(`proxy ${proxy.host}: ${messageOf(error)}`);
      });
    return isTunnelled ? open(url, socket) : socket;
  };
  return (done) =>
    void (proxy ? through(proxy) : open(url)).then(
      (socket) => done(null, socket),
      (error: Error) => done(error, null),
    );
}

/** Connects, and gives what one request of `node:http` needs to go to `url` through the proxy. */
export async function requestOptionsVia(proxy: URL, url: URL): Promise<RequestOptions> {
  const socket = await promisify<Socket | null>(connectorFor(url, proxy))();
  const headers = { host: url.host, connection: 'close' };
  const createConnection = (): Socket => socket as Socket;
  if (url.protocol === 'https:') return { createConnection, headers };
  return { createConnection, path: url.href, headers: { ...headers, ...credentialsIn(proxy, 'proxy-authorization') } };
}

async function tunnel(socket: Socket, url: URL, proxy: URL): Promise<Socket> {
  const { request } = await import('node:http');
  const path = `${url.hostname}:${portOf(url)}`;
  const headers = { host: path, ...credentialsIn(proxy, 'proxy-authorization') };
  const asking = request({ method: 'CONNECT', path, headers, createConnection: () => socket });
  const timer = setTimeout(() => asking.destroy(new Error('no answer in time')), TUNNEL_TIMEOUT_MS).unref();
  return new Promise<Socket>((resolve, reject) => {
    asking.on('error', reject).on('connect', ({ statusCode }) => {
      if (statusCode === 200) return resolve(socket);
      socket.destroy();
      reject(new Error(`the tunnel was refused with HTTP ${statusCode}`));
    });
    asking.end();
  }).finally(() => clearTimeout(timer));
}

/** A URL's user and password, as the header `name`. */
export function credentialsIn({ username, password }: URL, name: string): Record<string, string> {
  return username || password ? { [name]: basicAuth(percentDecode(username), percentDecode(password)) } : {};
}

export function basicAuth(username: string, password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}
