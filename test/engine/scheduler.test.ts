import { expect, test } from 'vitest';
import { range } from '../support/wiring';
import { createEngine } from './support';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const BY_CUSTOMER = { config: { session_key: 'customer:{{payload.c}}' } };
const INBOX = { config: { inbox: true, session_key: 'pr:{{payload.pr}}', inbox_ttl: '1h' } };

/** Each wake as its minute and the `n` of its events. */
const timeline = ({ wakes }) => wakes.map(({ minute, ns }) => `${minute}: ${ns}`);
const fromCustomers = (letters, first = 0) => [...letters].map((c, index) => ({ c, n: first + index }));

test('wait ends when a key is quiet, and max_wait when it never is', async () => {
  const engine = await createEngine({ wake: { mode: 'batch', wait: '2m', max_wait: '5m', key: '{{payload.pr}}' } });
  await engine.send({ n: 100, pr: 'calm' }, { n: 101, pr: 'calm' });
  for (const n of range(6)) {
    await engine.send({ n, pr: 'busy' });
    await engine.pass(MINUTE);
  }
  await engine.pass(HOUR);
  expect(timeline(engine)).toEqual(['2: 100,101', '5: 0,1,2,3,4', '7: 5']);
});

test('what is past max_events waits for the next cooldown', async () => {
  const engine = await createEngine({ wake: { mode: 'batch', cooldown: '3m', max_events: 2 } });
  await engine.send(0, 1, 2, 3);
  await engine.pass(HOUR);
  expect(timeline(engine)).toEqual(['0: 0', '3: 1,2', '6: 3']);
});

test('a digest keeps its time zone, runs once after downtime, and wakes nobody when empty', async () => {
  const engine = await createEngine({
    wake: { mode: 'digest', schedule: '0 9 * * *', timezone: 'Europe/Berlin', max_events: 300 },
  });
  await engine.send(...range(700));
  await engine.pass(8 * HOUR - 1);
  expect(engine.batches()).toEqual([]);
  await engine.pass(1);
  expect(engine.batches()).toEqual([range(300), range(300, 300), range(100, 600)]);

  await engine.pass(24 * HOUR);
  await engine.send(1, 2);
  engine.now += 75 * HOUR;
  await engine.pass(24 * HOUR);
  expect(engine.batches().slice(3)).toEqual([[1, 2]]);
});

test('a batch behind an actor that cannot keep up goes on collecting, rather than owing a wake for each cooldown', async () => {
  const engine = await createEngine({ wake: { mode: 'batch', cooldown: '5m' } });
  engine.stalled = true;
  for (const n of range(6)) {
    await engine.send(n);
    await engine.pass(5 * MINUTE);
  }
  engine.stalled = false;
  await engine.pass(10 * MINUTE);
  expect(engine.batches()).toEqual([[0], [1], [2, 3, 4, 5]]);
});

test('a wake past queue_depth is a dead letter', async () => {
  const engine = await createEngine({ then: { delivery: { queue_depth: 2 } } });
  engine.stalled = true;
  await engine.send(0);
  await engine.send(1, 2);
  expect(engine.wakes.map(({ dead }) => dead)).toEqual([undefined, undefined, { code: 'queue_full', depth: 2 }]);
});

test('events that fill in then.config differently never share a wake, and wait for one cooldown only', async () => {
  const engine = await createEngine({ then: BY_CUSTOMER, wake: { mode: 'batch', cooldown: '5m' } });
  await engine.send(...fromCustomers('ababc'));
  await engine.pass(6 * MINUTE);
  await engine.send(...fromCustomers('b', 5));
  await engine.pass(HOUR);
  expect(timeline(engine)).toEqual(['0: 0', '5: 1,3', '5: 2', '5: 4', '10: 5']);
});

test('each part of a split batch spends budget, and those beyond it go as soon as it allows', async () => {
  const engine = await createEngine({
    then: BY_CUSTOMER,
    wake: { mode: 'batch', cooldown: '1h', wait: '1m', budget: '2/10m' },
  });
  await engine.send(...fromCustomers('abcac'));
  await engine.pass(2 * MINUTE);
  await engine.send(...fromCustomers('a', 5));
  await engine.pass(2 * HOUR);
  expect(timeline(engine)).toEqual(['1: 0,3', '1: 1', '11: 2,4', '71: 5']);
});

test('waiting events are split by the then.config of the moment, apart from keys that are filled in for each event', async () => {
  const wake = { mode: 'batch', wait: '1m' };
  const engine = await createEngine({ wake });
  await engine.send(...fromCustomers('aba'));
  engine.change({
    wake,
    then: { config: { channel: '{{payload.c}}', text: '{{payload.n}}' } },
    actor: { perEventKeys: ['text'] },
  });
  await engine.pass(MINUTE);
  expect(engine.batches()).toEqual([[0, 2], [1]]);
});

test('an event that nobody drains is a dead letter after inbox_ttl, and the actor is reminded only once', async () => {
  const engine = await createEngine({ then: INBOX });
  for (const n of range(5)) {
    await engine.send({ n, pr: 7 });
    await engine.pass(MINUTE);
  }
  await engine.pass(HOUR);
  await engine.send({ n: 5, pr: 7 });
  const notices = engine.wakes.filter(({ notice }) => notice);
  expect(notices.map(({ notice }) => notice.payload.pending_count)).toEqual([1, 4, 1]);
  const dead = engine.wakes.filter((wake) => wake.dead?.code === 'inbox_expired');
  expect(timeline({ wakes: dead })).toEqual(range(5).map((n) => `${60 + n}: ${n}`));
});

test.each(['uid', 'actor'])("nothing in an inbox expires during a pause of the route's %s", async (paused) => {
  const engine = await createEngine({ then: INBOX });
  const pause = (on) => engine.store.operator.pause([engine.route[paused]], on, engine.now);
  await pause(true);
  await engine.send({ n: 0, pr: 7 });
  await engine.pass(150 * MINUTE);
  await pause(false);
  await engine.pass(30 * MINUTE);
  // It is not paused, so this changes nothing.
  await pause(false);
  await engine.pass(2 * HOUR);
  expect(timeline({ wakes: engine.wakes.filter(({ dead }) => dead) })).toEqual(['210: 0']);
});
