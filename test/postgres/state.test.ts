import { expect, test } from 'vitest';
import { createDatabase, createNode } from '../support/cluster';
import { startServer } from '../support/http';
import { numbersAt, range, wiring } from '../support/wiring';

test('a project moves from SQLite with all that it remembers, and through a backup to another database and back', async () => {
  const actor = await startServer();
  const files = wiring(actor.url, {
    sources: [
      { id: 'in', connector: 'webhook' },
      { id: 'clock', connector: 'cron', config: { schedules: [{ name: 'rare', cron: 'every 300d' }] } },
    ],
    route: { transforms: [{ ref: 'once' }], wake: { key: 'all' } },
    transforms: [{ name: 'once', package: 'dedup', config: { key: ['payload.n'], window: '1d' } }],
  });
  const [node, url] = [await createNode(files), await createDatabase()];
  await node.start(['start']);
  await node.ok('pause', 'actor.agent');
  const sent = await node.post('in', { n: 0, big: 'é'.repeat(3_000_000) }, { 'idempotency-key': 'first' });
  // More than one page of rows.
  const events = range(2100, 1).map((n) => ({ provenance: { platform: 'test' }, payload: { n: n < 5 ? n : 1 } }));
  await node.api.emit({ source: 'in', events });
  // The large event becomes pending, and so do the others behind it.
  const settled = { unrouted: 0, cursors: ['clock'], routes: [{ pending: 0, queued: 5 }] };
  await expect.poll(() => node.api.backlog()).toMatchObject(settled);
  const everything = async ({ api }) => ({
    events: await api.events({ limit: 5000 }),
    backlog: await api.backlog(),
    history: await api.history({ limit: 9 }),
    graph: (await api.state()).graph,
  });
  const [before, { lineage }] = [await everything(node), await node.api.state()];

  expect((await node.run('state', 'migrate', '--to', url)).stderr).toContain('Stop it first');
  await node.end();
  expect(await node.json('state', 'migrate', '--to', url)).toMatchObject({ serial: 1, events: 2101, unfinished: 5 });
  expect((await node.run('start', '--resume')).stderr).toContain('has been moved to postgres://');
  node.env.ORGLOOP_STORE = url;
  await node.start();
  expect([await everything(node), (await node.api.state()).lineage]).toEqual([before, lineage]);

  const { file } = await node.json('state', 'backup', 'saved.db');
  expect((await node.run('state', 'restore', file, '--auto-approve')).stderr).toContain(node.id);
  await node.end('SIGTERM');
  for (const variables of [{}, { ORGLOOP_STORE: url }]) {
    actor.requests.length = 0;
    const other = await createNode({}, variables);
    await other.ok('state', 'restore', file, '--auto-approve');
    await other.start();
    expect(await everything(other)).toEqual(before);
    expect((await other.post('in', {}, { 'idempotency-key': 'first' })).body.event_id).toBe(sent.body.event_id);
    for (const n of [2, 5]) await other.post('in', { n });
    await other.ok('resume', 'actor.agent');
    await expect.poll(() => numbersAt(actor)).toEqual(range(6));
    expect(actor.accepted().map(({ event }) => event.payload.n)).toEqual(range(6));
    await other.end('SIGTERM');
    if (!variables.ORGLOOP_STORE)
      expect((await other.run('state', 'migrate', '--to', url)).stderr).toContain('already holds');
  }
});
