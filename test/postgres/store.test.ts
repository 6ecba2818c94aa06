import { expect, test, vi } from 'vitest';
import { runSql } from '../../scripts/lib/postgres.mjs';
import { LeaseLost } from '../../src/store/database';
import { MIGRATIONS } from '../../src/store/sqlite/migrations';
import { aMember, aNewEvent, open, storeContract } from '../store/contract';
import { createDatabase } from '../support/cluster';
import { range } from '../support/wiring';

storeContract(async () => ({ url: await createDatabase() }));

async function openMany(count) {
  const url = await createDatabase();
  // Long, so that nothing here happens by the passing of time.
  return { url, stores: await Promise.all(range(count).map(() => open({ url, leaseMs: 3_600_000 }))) };
}

test('nodes that start together migrate once, agree on one identity, and refuse a newer format', async () => {
  const { url, stores } = await openMany(5);
  const identities = await Promise.all(stores.map(({ revisions }) => revisions.identity()));
  expect(new Set(identities.map(({ lineage }) => lineage)).size).toBe(1);
  await runSql(url, 'INSERT INTO orgloop.formats VALUES (99)');
  await expect(open({ url })).rejects.toMatchObject({ code: 'newer-store' });
});

test('format 1 loses the digests by which it named secrets that are written in the YAML', async () => {
  const url = await createDatabase();
  const later = MIGRATIONS.splice(1);
  await open({ url }).finally(() => MIGRATIONS.push(...later));
  const [first, second] = ['a', 'b'].map((digit) => `literal.${digit.repeat(32)}`);
  await runSql(url, `INSERT INTO orgloop.literals VALUES ('${first}', 'one'), ('${second}', 'two')`);
  await runSql(url, `INSERT INTO orgloop.nodes VALUES (1, 1, NULL, '${second} ${first} ${second}')`);
  const { database, revisions } = await open({ url });
  expect(await revisions.sealedLiterals()).toEqual({ 'literal.10000001': 'one', 'literal.10000002': 'two' });
  expect(await database.all('SELECT spec FROM nodes')).toEqual([
    { spec: 'literal.10000002 literal.10000001 literal.10000002' },
  ]);
});

test("turns exclude each other, a delivery id is stored once, and time is the server's", async () => {
  const { url, stores } = await openMany(3);
  const inside = [];
  const take = ({ database }) =>
    database.turn(async (sql) => {
      inside.push('in');
      await sql.all('SELECT pg_sleep(0.005)');
      inside.push('out');
    });
  await Promise.all(range(4).flatMap(() => stores.map(take)));
  expect(inside).toEqual(range(12).flatMap(() => ['in', 'out']));

  const send = ({ events }) =>
    events.append(range(50).map((n) => aNewEvent({}, { delivery: { id: `d${n}`, until: 9 } })));
  const [first, ...others] = (await Promise.all(stores.map(send))).map((receipts) => receipts.map(({ id }) => id));
  expect(others).toEqual([first, first]);
  expect((await stores[0].records.backlog()).unrouted).toBe(50);

  const [{ now }] = await runSql(url, 'SELECT now()');
  const wrongClock = vi.spyOn(Date, 'now').mockReturnValue(0);
  const seen = (await open({ url })).database.clock.now();
  wrongClock.mockRestore();
  expect(Math.abs(seen - now)).toBeLessThan(3_600_000);
});

test('tasks spread over the members, move only when idle, and a lost lease cannot commit', async () => {
  const { url, stores } = await openMany(2);
  const [a, b] = stores.map(({ database }) => database);
  const tasks = range(40).map((n) => `task ${n}`);
  const heldBy = (database) => tasks.filter((task) => database.holds(task));
  const commit = (database, task) => database.transaction((sql) => sql.fence(task));
  let busy = true;
  const lost = [];
  await a.peers.join(aMember('a', { isBusy: () => busy, onLost: (some) => lost.push(...some) }));
  await expect.poll(() => heldBy(a)).toEqual(tasks);

  await b.peers.join(aMember('b'));
  await expect.poll(() => heldBy(b).length === 0 && heldBy(a).length < tasks.length).toBe(true);
  const moving = tasks.filter((task) => !a.holds(task));
  await commit(a, moving[0]);
  await expect(commit(b, moving[0])).rejects.toThrow(LeaseLost);
  busy = false;
  await expect.poll(() => heldBy(b)).toEqual(moving);
  await expect(commit(a, moving[0])).rejects.toThrow(LeaseLost);
  expect(lost).toEqual([]);

  // As if it had been silent for its whole lease; it has not found out yet.
  const [kept] = heldBy(a);
  await runSql(url, "UPDATE orgloop.leases SET member = (SELECT id FROM orgloop.members WHERE location = 'b')");
  await expect(commit(a, kept)).rejects.toThrow(LeaseLost);
  await stores[1].close();
  await expect.poll(() => heldBy(a)).toEqual(tasks);
  expect(lost).toContain(kept);
});

test('a member that falls silent in a turn is evicted, and cannot commit it', async () => {
  const { url, stores } = await openMany(2);
  const [a, b] = stores.map(({ database }) => database);
  await a.peers.join(aMember('a'));
  await b.peers.join(aMember('b'));
  let thaw: () => void;
  const frozen = a.turn(async (_sql, commit) => {
    await new Promise<void>((resolve) => {
      thaw = resolve;
    });
    await commit((sql) => sql.run('INSERT INTO pauses VALUES (1)'));
  });
  await expect.poll(() => thaw).toBeDefined();
  let hadTurn = false;
  const waiting = b.turn(async () => {
    hadTurn = true;
  });
  await expect
    .poll(async () => {
      await runSql(url, "UPDATE orgloop.members SET expires_at = '2000-01-01' WHERE location = 'a'");
      b.peers.trigger();
      return hadTurn;
    })
    .toBe(true);
  thaw();
  await Promise.all([waiting, expect(frozen).rejects.toThrow()]);
  expect(await b.all('SELECT * FROM pauses')).toEqual([]);
});

test('signals and questions reach the others, also after the connections were lost', async () => {
  const { url, stores } = await openMany(2);
  const [a, b] = stores.map(({ database }) => database);
  await a.peers.join(aMember('a'));
  await b.peers.join(aMember('b', { answer: async ({ text }) => text.length }));
  const heard = [];
  b.subscribe((signal) => heard.push(signal));
  const reaches = (actor) =>
    expect
      .poll(async () => {
        await a.transaction(async (sql) => sql.announce({ topic: 'wakes', actors: [actor] }));
        return heard;
      })
      .toContainEqual({ topic: 'wakes', actors: [actor] });
  await reaches(1);
  heard.length = 0;
  await runSql(
    url,
    'SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()',
  );
  await expect.poll(() => heard).toContainEqual({ topic: 'pauses' });
  await reaches(2);
  expect(await a.peers.ask({ text: 'x'.repeat(100_000) }, 60_000)).toEqual([{ node: { id: 'b' }, answer: 100_000 }]);
});
