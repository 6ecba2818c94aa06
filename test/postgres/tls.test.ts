import { expect, onTestFinished, test, vi } from 'vitest';
import { startPostgres } from '../../scripts/lib/postgres.mjs';
import { PostgresDatabase } from '../../src/store/postgres/database';
import { certificateFor } from '../support/certificate';
import { createDatabase, createNode } from '../support/cluster';
import { startServer } from '../support/http';
import { scratchDir, writeFiles } from '../support/project';
import { numbersAt, wiring } from '../support/wiring';

/** Whether the connection is encrypted, or else why there is none. */
async function outcomeOf(url) {
  try {
    const database = await PostgresDatabase.open(url);
    const [{ ssl }] = await database.all('SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()');
    await database.close();
    return ssl ? 'encrypted' : 'plain';
  } catch ({ message, help }) {
    expect(message).not.toContain(new URL(url).password);
    return `${message}. ${help}`;
  }
}

// These need servers with settings that a given one may not have.
const withOwnServer = test.skipIf(process.env.ORGLOOP_TEST_POSTGRES);

withOwnServer('each sslmode means what it does to libpq', async () => {
  const certificate = await certificateFor('localhost');
  const server = await startPostgres(['ssl=on', 'ssl_cert_file=cert.pem', 'ssl_key_file=key.pem'], {
    ...certificate,
    'pg_hba.conf': 'hostssl all all 127.0.0.1/32 scram-sha-256',
  });
  onTestFinished(server.remove);
  const dir = scratchDir();
  const other = (await certificateFor('localhost'))['cert.pem'];
  writeFiles(dir, { 'ca.pem': certificate['cert.pem'], 'other.pem': other });
  vi.stubEnv('HOME', dir);
  onTestFinished(() => void vi.unstubAllEnvs());

  const expected = {
    '': /^encrypted$/,
    'sslmode=disable': /no encryption.*sslmode=verify-full/,
    'sslmode=allow': /^encrypted$/,
    'sslmode=prefer': /^encrypted$/,
    'sslmode=prefer&password=guess': /password authentication failed.*PGPASSWORD/,
    'sslmode=require': /^encrypted$/,
    'sslmode=require&sslrootcert=DIR/ca.pem': /^encrypted$/,
    'sslmode=require&sslrootcert=DIR/other.pem': /certificate.*sslrootcert/,
    'sslmode=verify-ca': /needs the certificate of an authority/,
    'sslmode=verify-ca&sslrootcert=DIR/ca.pem': /^encrypted$/,
    'sslmode=verify-ca&sslrootcert=DIR/other.pem': /certificate.*sslrootcert/,
    'sslmode=verify-full': /self.signed certificate.*sslrootcert/,
    'sslmode=verify-full&sslrootcert=DIR/ca.pem': /does not match/,
    'sslmode=verify-full&sslrootcert=DIR/absent.pem': /absent\.pem.*sslrootcert/,
    'sslrootcert=system': /self.signed certificate/,
    'ssl=true': /self.signed certificate/,
    'ssl=require': /self.signed certificate/,
    'sslcert=DIR/ca.pem': /self.signed certificate/,
    'sslmode=required': /"required", which PostgreSQL does not have.*verify-full/,
  };
  for (const [query, outcome] of Object.entries(expected)) {
    expect(await outcomeOf(`${server.url}?${query.replace('DIR', dir)}`), query).toMatch(outcome);
  }
  writeFiles(dir, { '.postgresql/root.crt': certificate['cert.pem'] });
  expect(await outcomeOf(`${server.url}?sslmode=verify-ca`)).toBe('encrypted');
  writeFiles(dir, { '.postgresql/root.crt': other });
  expect(await outcomeOf(`${server.url}?sslmode=require`)).toMatch(/certificate.*sslrootcert/);
  vi.stubEnv('PGSSLMODE', 'verify-full');
  expect(await outcomeOf(server.url)).toMatch(/self.signed certificate/);

  const actor = await startServer();
  const store = `${server.url.replace('127.0.0.1', 'localhost')}?sslmode=verify-full&sslrootcert=${dir}/ca.pem`;
  const node = await createNode(wiring(actor.url), { ORGLOOP_STORE: store });
  await node.start(['start']);
  await node.post('in', { n: 7 });
  await expect.poll(() => numbersAt(actor)).toEqual([7]);
  await node.end('SIGTERM');
});

withOwnServer('a server without TLS is used only where the sslmode allows it', async () => {
  const url = await createDatabase();
  expect(await outcomeOf(`${url}?sslmode=prefer`)).toBe('plain');
  expect(await outcomeOf(`${url}?sslmode=require`)).toMatch(/does not support SSL.*sslmode=prefer/);
  expect(await outcomeOf(`${url}?ssl=no-verify`)).toMatch(/does not support SSL/);
  expect(await outcomeOf(`${url}?password=guess`)).toMatch(/: password authentication failed/);
});
