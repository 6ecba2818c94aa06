import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { freePort } from '../../scripts/lib/ports.mjs';
import { runSql } from '../../scripts/lib/postgres.mjs';
import { PostgresDatabase } from '../../src/store/postgres/database';
import { createDatabase, createNode } from '../support/cluster';
import { startServer } from '../support/http';
import { scratchDir, writeFiles } from '../support/project';
import { numbersAt, wiring } from '../support/wiring';

/** A real PgBouncer before a new database. Gives the URL that leads through it, and the direct one. */
async function startPgbouncer(...settings) {
  const direct = await createDatabase();
  const { hostname, port, username, password } = new URL(direct);
  const dir = scratchDir();
  const own = await freePort();
  const lines = [
    '[databases]',
    `* = host=${hostname} port=${port || 5432}`,
    '[pgbouncer]',
    'listen_addr = 127.0.0.1',
    `listen_port = ${own}`,
    'unix_socket_dir =',
    'auth_type = scram-sha-256',
    `auth_file = ${join(dir, 'users')}`,
    // It refuses to run as root.
    process.getuid() === 0 ? 'user = nobody' : '',
    ...settings,
  ];
  writeFiles(dir, { 'pgbouncer.ini': lines.join('\n'), users: `"${username}" "${decodeURIComponent(password)}"\n` });
  const child = spawn('pgbouncer', [join(dir, 'pgbouncer.ini')], { env: { PATH: `${process.env.PATH}:/usr/sbin` } });
  await once(child, 'spawn');
  const ended = once(child, 'close');
  onTestFinished(() => child.kill('SIGKILL') && ended);
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  await expect.poll(() => log).toContain('process up');
  return { direct, pooled: Object.assign(new URL(direct), { host: `127.0.0.1:${own}` }).href };
}

test('PgBouncer in transaction mode is refused by name, and its connections are left as they were', async () => {
  const { direct, pooled } = await startPgbouncer('pool_mode = transaction', 'default_pool_size = 1');
  const session =
    "SELECT pg_backend_pid(), name, setting FROM pg_settings WHERE source = 'session' OR name = 'search_path'";
  const before = await runSql(pooled, session);
  const node = await createNode(wiring((await startServer()).url), { ORGLOOP_STORE: pooled });
  const { stderr, code } = await node.run('apply', '--auto-approve');
  expect([code, stderr]).toEqual([
    1,
    expect.stringMatching(/transaction mode, such as PgBouncer.*pool_mode = session/s),
  ]);
  expect(await runSql(pooled, session)).toEqual(before);
  expect(await runSql(direct, "SELECT 1 FROM pg_namespace WHERE nspname = 'orgloop'")).toEqual([]);
});

test.each([
  ['pool_mode = transaction', 'server_round_robin = 1'],
  ['pool_mode = statement', 'server_round_robin = 0'],
])('a pool of several connections is refused with %s and %s', async (...settings) => {
  const { pooled } = await startPgbouncer(...settings);
  await Promise.all([1, 2, 3].map(() => runSql(pooled, 'SELECT pg_sleep(0.1)')));
  await expect(PostgresDatabase.open(pooled)).rejects.toMatchObject({ code: 'store-pooled' });
});

test('a daemon works through PgBouncer in session mode', async () => {
  const { pooled } = await startPgbouncer('pool_mode = session');
  const actor = await startServer();
  const node = await createNode(wiring(actor.url), { ORGLOOP_STORE: pooled });
  await node.start(['start']);
  await node.post('in', { n: 7 });
  await expect.poll(() => numbersAt(actor)).toEqual([7]);
  await node.end('SIGTERM');
});
