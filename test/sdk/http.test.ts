import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { ManualClock } from '../../src/base/clock';
import { deliveryOf, HttpClient } from '../../src/sdk/http/client';
import { freePort, startServer } from '../support/http';

const clock = new ManualClock();
const never = new AbortController().signal;

async function rawServer(handle) {
  const server = createServer(handle).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

test('only a reply that can never succeed is final, and no redirect is followed', async () => {
  const server = await startServer(({ text }) => ({ status: Number(text), headers: { location: '/elsewhere' } }));
  const client = new HttpClient(server.url, {});
  const outcomes = { delivered: [], rejected: [], retry: [] };
  for (const status of [200, 204, 301, 307, 400, 401, 403, 404, 408, 409, 410, 413, 422, 429, 500, 503]) {
    outcomes[deliveryOf(await client.send({ body: String(status) }, never), clock).status].push(status);
  }
  expect(outcomes).toEqual({
    delivered: [200, 204],
    rejected: [400, 404, 410, 413, 422],
    retry: [301, 307, 401, 403, 408, 409, 429, 500, 503],
  });
  expect(server.requests).toHaveLength(16);
});

test.each([
  ['7', 7000],
  [new Date(clock.now() + 90_000).toUTCString(), 90_000],
  ['soon', undefined],
])('Retry-After: %s', async (value, ms) => {
  const server = await startServer(() => ({ status: 429, headers: { 'retry-after': value }, body: 'slow\ndown' }));
  const response = await new HttpClient(server.url, {}).send({}, never);
  expect(deliveryOf(response, clock)).toEqual({
    status: 'retry',
    cause: 'rate_limit',
    reason: 'HTTP 429: slow down',
    retryAfterMs: ms,
  });
});

test("a URL's credentials are sent, and neither they nor its path or query show in a reason", async () => {
  const server = await startServer(({ url, headers }) => ({
    status: 404,
    body: `no ${url} for ${headers.authorization}`,
  }));
  const secretly = (origin) =>
    new HttpClient(`${origin.replace('//', '//ann:p%40ss@')}/T000/hunter2?key=swordfish`, {});
  const { reason } = deliveryOf(await secretly(server.url).send({}, never), clock);
  expect(server.requests[0]).toMatchObject({
    url: '/T000/hunter2?key=swordfish',
    headers: { authorization: `Basic ${btoa('ann:p@ss')}` },
  });
  expect(reason).toBe('HTTP 404: no … for …');

  const address = `127.0.0.1:${await freePort()}`;
  const error = await secretly(`http://${address}`)
    .send({}, never)
    .catch((thrown) => thrown);
  expect(error.message).toBe(`http://${address}: connect ECONNREFUSED ${address}`);
});

test('a reply that never ends is cut off: a status-only request keeps its status, and a full read fails', async () => {
  const url = await rawServer((request, response) => {
    const chunk = Buffer.alloc(65_536);
    const flood = () => response.write(chunk, (error) => error || flood());
    if (request.url === '/flood') flood();
    else response.write('and then silence');
  });
  const client = new HttpClient(url, {});
  expect((await client.send({ path: '/flood', statusOnly: true }, never)).status).toBe(200);
  expect((await client.send({ path: '/stall', statusOnly: true }, never)).text()).toBe('and then silence');
  await expect(client.send({ path: '/flood' }, never)).rejects.toThrow('larger than the limit of 25MB');
});

test('cancelling ends a request and its connection, and one cancelled beforehand is never sent', async () => {
  const [abort, seen] = [new AbortController(), []];
  const url = await rawServer((request) => {
    seen.push(request.socket);
    abort.abort(new Error('time is up'));
  });
  const client = new HttpClient(url, {});
  await expect(client.send({}, abort.signal)).rejects.toThrow('time is up');
  await expect(client.send({}, { onAbort: (listener) => listener(new Error('stopping')) })).rejects.toThrow('stopping');
  await expect.poll(() => seen.map(({ destroyed }) => destroyed)).toEqual([true]);
});

test.each(['destroy', 'resetAndDestroy'])('a kept connection that is gone (%s) costs no attempt', async (hangUp) => {
  const used = new WeakSet();
  let [isDown, requests] = [false, 0];
  const url = await rawServer(({ socket }, response) => {
    requests++;
    if (isDown || used.has(socket)) return socket[hangUp]();
    used.add(socket);
    response.end();
  });
  const client = new HttpClient(url, {});
  for (let count = 0; count < 6; count++) expect((await client.send({ body: 'x' }, never)).status).toBe(200);
  expect(requests).toBeGreaterThan(6);

  // On a new connection, the same is the server's own failure.
  [isDown, requests] = [true, 0];
  await expect(new HttpClient(url, {}).send({ body: 'x' }, never)).rejects.toThrow(url);
  expect(requests).toBe(1);
});

test('a probe connects, and sends no request', async () => {
  const server = await startServer();
  const reach = (url, offline = false) => new HttpClient(url, {}).reach({ signal: never, offline });
  expect(await reach(`${server.url}/wake`)).toMatchObject([
    { status: 'ok', detail: `${server.url} accepts connections` },
  ]);
  expect(await reach(server.url, true)).toEqual([]);
  expect(await reach(`http://127.0.0.1:${await freePort()}`)).toMatchObject([{ status: 'warning' }]);
  expect(server.requests).toEqual([]);
});
