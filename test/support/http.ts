import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';

const listen = (server, port = 0) =>
  new Promise<number>((resolve) => server.listen(port, '127.0.0.1', () => resolve(server.address().port)));

export { freePort } from '../../scripts/lib/ports.mjs';

/**
 * A loopback server that records what it is sent, and is closed with the test.
 * `respond(request)` may give a status or `{status, headers, body}`, or a promise of one; it can be replaced later.
 */
export async function startServer(respond = (_request): unknown => 200, port = 0) {
  const server = createServer(async (incoming, outgoing) => {
    const raw = await incoming.toArray().then(Buffer.concat, () => undefined);
    if (!raw) return;
    const { method, url, headers } = incoming;
    const text = raw.toString();
    const request = {
      method,
      url,
      headers,
      raw,
      text,
      status: undefined,
      get json() {
        return JSON.parse(text);
      },
    };
    handle.requests.push(request);
    const answer = await handle.respond(request);
    const {
      status = 200,
      headers: sent = {},
      body = '',
    } = typeof answer === 'number' ? { status: answer } : (answer ?? {});
    request.status = status;
    const isJson = typeof body !== 'string' && !Buffer.isBuffer(body);
    outgoing.writeHead(status, { ...(isJson && { 'content-type': 'application/json' }), ...sent });
    outgoing.end(isJson ? JSON.stringify(body) : body);
  });
  const opened = await listen(server, port);
  const handle = {
    port: opened,
    url: `http://127.0.0.1:${opened}`,
    requests: [],
    respond,
    /** The bodies of the requests that were answered with a 2xx. */
    accepted: () => handle.requests.filter(({ status }) => status >= 200 && status < 300).map(({ json }) => json),
    close() {
      server.closeAllConnections();
      return new Promise((resolve) => server.close(resolve));
    },
  };
  onTestFinished(handle.close);
  return handle;
}
