import { expect, test } from 'vitest';
import { createDatabase, createNode } from '../support/cluster';
import { startServer } from '../support/http';
import { wiring } from '../support/wiring';

test('tokens, the audit trail and a rollback hold on every node, through a migration and a restore', async () => {
  const { url: agent } = await startServer();
  const files = (budget) => wiring(agent, { route: { wake: { budget } } });
  const [first, url] = [await createNode(files('5/1h')), await createDatabase()];
  await first.start(['start']);
  await first.api.createToken({ name: 'revoked', role: 'operate', scope: ['route.*'], lifetimeMs: 3_600_000 });
  await first.end('SIGTERM');
  await first.ok('state', 'migrate', '--to', url, '-m', 'for the cluster');
  first.env.ORGLOOP_STORE = url;
  const second = await createNode(files('50/1h'), { ORGLOOP_STORE: url });
  await Promise.all([first.start(), second.start()]);
  await second.apply();
  await first.ok('rollback', '--auto-approve');
  expect((await second.run('apply', '--auto-approve')).stderr).toContain('rolled back in revision 3');
  expect((await second.json('show', '2')).risks).toMatchObject([{ code: 'budget-raised' }]);

  const { file } = await first.json('state', 'backup', 'saved.db');
  // Only the second node's state folder hears of these, so the restore must take them from the database.
  await second.api.revokeToken({ name: 'revoked' });
  await second.api.createToken({ name: 'later', role: 'read' });
  await second.api.pause({ address: ['route.main', 'actor.agent'], paused: true });
  expect(await second.api.discard({ route: ['main'], scope: ['route.main'] })).toEqual({ count: 0 });
  await Promise.all([first.end('SIGTERM'), second.end('SIGTERM')]);
  await first.ok('state', 'restore', file, '--auto-approve');
  await first.start();
  expect(await first.api.tokens()).toMatchObject([{ name: 'later' }]);
  expect((await first.api.audit({ limit: 99 })).map(({ action }) => action).reverse()).toEqual(
    'apply token.create migrate apply rollback token.revoke token.create pause restore'.split(' '),
  );
});
