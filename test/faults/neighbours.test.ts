// Actors, senders, loggers, clocks and other processes that misbehave.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { ManualClock } from '../../src/base/clock';
import { createClockedProject } from '../support/daemon';
import { freePort, startServer } from '../support/http';
import { createProject, isAlive } from '../support/project';
import { numbersAt, range, wiring } from '../support/wiring';

const HOUR = 3_600_000;

test('actors that hang, reset or reply without end delay no other, and get every wake once they mend', async () => {
  const behaviours = {
    hangs() {},
    resets: (response) => response.socket.resetAndDestroy(),
    floods(response) {
      const more = () => response.write('x'.repeat(1 << 20));
      response.writeHead(500).on('drain', more);
      more();
    },
    trickles: (response) => response.writeHead(503).write('x'),
    works: (response) => response.end(),
  };
  const names = Object.keys(behaviours);
  const accepted = new Set();
  let mended = false;
  const server = createServer(async (request, response) => {
    const name = request.url.slice(1);
    const { event } = JSON.parse(Buffer.concat(await request.toArray().catch(() => [Buffer.from('{}')])));
    if (event && (mended || name === 'works')) accepted.add(`${name} ${event.payload.n}`);
    behaviours[mended ? 'works' : name](response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  const project = await createClockedProject(
    wiring(url, {
      actors: names.map((id) => ({ id, connector: 'webhook', config: { url: `${url}/${id}` } })),
      routes: names.map((name) => ({ name, when: { source: 'in' }, then: { actor: name } })),
    }),
  );
  for (const n of range(3)) await project.post('in', { n });
  await expect.poll(() => [...accepted].sort()).toEqual(['works 0', 'works 1', 'works 2']);

  const passTime = () => project.clock.advance(31_000);
  const failing = async () =>
    (await project.api().status()).actors.filter(({ failed }) => failed > 0).map(({ name }) => name);
  await expect
    .poll(async () => passTime() ?? (await failing()), { interval: 250 })
    .toEqual(expect.arrayContaining(names.slice(0, -1)));
  mended = true;
  await expect.poll(() => passTime() ?? accepted.size, { interval: 250 }).toBe(3 * names.length);
});

test('senders that dawdle and loggers that fail hold nothing up, not even a stop', async () => {
  const [actor, nobody] = [await startServer(), await freePort()];
  const loggers = [
    { name: 'file', type: 'file', config: { path: './blocked/orgloop.log' } },
    { name: 'otel', type: 'otel', config: { endpoint: `http://127.0.0.1:${nobody}/v1/logs` } },
  ];
  const project = await createProject(wiring(actor.url, { loggers }));
  await project.apply();
  project.write({ blocked: 'a file where the folder should be' });
  const beginnings = [
    '',
    'POST /webhook/in HTTP/1.1\r\nHost',
    'POST /webhook/in HTTP/1.1\r\nHost: x\r\nContent-Length: 99\r\n\r\n{"n":-1}',
  ];
  const sockets = range(150).map((n) => {
    const socket = connect(project.port, '127.0.0.1').on('error', () => {});
    socket.write(beginnings[n % 3]);
    return socket;
  });
  onTestFinished(() => sockets.map((socket) => socket.destroy()));
  await Promise.all(sockets.map((socket) => once(socket, 'connect')));
  for (const socket of sockets.slice(0, 30)) socket.destroy();

  for (const n of range(20)) expect((await project.post('in', { n })).status).toBe(200);
  await expect.poll(() => numbersAt(actor)).toEqual(range(20));
  await project.ok('stop');
  expect(await project.json('events', 'list', '--limit', '99')).toHaveLength(20);
  expect(project.read('.orgloop/daemon.log')).toMatch(/logger\.otel/);
});

/** Its timers count elapsed time, as real ones do, whatever its wall time does. */
class JumpingClock extends ManualClock {
  skew = 0;
  now() {
    return super.now() + this.skew;
  }
}

test('a clock that jumps loses no event, and fires no tick or digest twice', async () => {
  const [actor, clock] = [await startServer(), new JumpingClock()];
  const route = (name, source, wake?) => ({ name, when: { source }, then: { actor: 'agent' }, ...(wake && { wake }) });
  const sources = [
    { id: 'in', connector: 'webhook' },
    { id: 'clock', connector: 'cron', config: { timezone: 'UTC', schedules: [{ name: 'hourly', cron: '0 * * * *' }] } },
  ];
  const routes = [
    route('each', 'in'),
    route('digest', 'in', { mode: 'digest', schedule: '30 * * * *' }),
    route('ticks', 'clock'),
  ];
  const project = await createClockedProject(wiring(actor.url, { sources, routes }), {}, clock);
  await expect.poll(async () => (await project.api().backlog()).cursors).toEqual(['clock']);
  const seen = () => {
    const [each, digests, ticks] = [[], [], []];
    for (const { event, events } of actor.accepted()) {
      if (events) digests.push(events.map(({ payload }) => payload.n));
      else if (event.source === 'in') each.push(event.payload.n);
      else ticks.push(event.payload.scheduled_at.slice(8, 13));
    }
    return { each, digests, ticks };
  };
  /** Time goes on after a jump, a second at each look, until the daemon has noticed. */
  const comesTo = (expected) => expect.poll(() => clock.advance(1000) ?? seen()).toEqual(expected);

  await project.post('in', { n: 0 });
  await project.settle();
  clock.skew += 48 * HOUR;
  await comesTo({ each: [0], digests: [[0]], ticks: ['07T01'] });

  clock.skew -= 5 * HOUR;
  await project.post('in', { n: 1 });
  await comesTo({ each: [0, 1], digests: [[0]], ticks: ['07T01'] });
  await project.restart();
  clock.advance(5 * HOUR);
  await comesTo({ each: [0, 1], digests: [[0], [1]], ticks: ['07T01'] });
  clock.advance(HOUR);
  await comesTo({ each: [0, 1], digests: [[0], [1]], ticks: ['07T01', '09T01'] });
});

test('of daemons started at once, one runs', async () => {
  const actor = await startServer();
  const project = await createProject(wiring(actor.url));
  await project.apply();
  await project.crash();
  const rivals = range(4).map(() => project.spawn(['start', '--resume']));
  const ended = () => rivals.filter(({ child }) => child.exitCode !== null);
  await expect.poll(() => ended().length).toBe(3);
  const [winner] = rivals.filter((rival) => !ended().includes(rival));
  for (const { done } of ended())
    expect(await done).toMatchObject({ code: 1, stderr: expect.stringContaining('Another daemon') });
  await expect.poll(() => project.daemon()?.pid).toBe(winner.child.pid);
  await project.post('in', { n: 0 });
  await expect.poll(() => numbersAt(actor)).toEqual([0]);
});

test('a stale record never leads a command to the program that now has its process id or port', async () => {
  const [actor, stranger] = [await startServer(), await startServer(() => ({ body: 'hello' }))];
  const project = await createProject(wiring(actor.url));
  await project.apply();
  const record = project.daemon();
  await project.crash();
  const bystander = spawn(process.execPath, ['-e', 'process.stdin.resume()']);
  onTestFinished(() => bystander.kill());
  const leaveRecord = () =>
    project.write({ '.orgloop/daemon.json': JSON.stringify({ ...record, pid: bystander.pid, url: stranger.url }) });

  for (const command of [['status'], ['stop'], ['stop', '--force']]) {
    leaveRecord();
    expect((await project.run(...command)).all).toMatch(/not running/i);
  }
  leaveRecord();
  await project.apply();
  expect((await project.post('in', {})).status).toBe(200);
  expect(isAlive(bystander.pid)).toBe(true);
});
