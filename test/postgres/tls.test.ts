import { expect, onTestFinished, test } from 'vitest';
import { startPostgres } from '../../scripts/lib/postgres.mjs';
import { certificateFor } from '../support/certificate';
import { createNode } from '../support/cluster';
import { startServer } from '../support/http';
import { numbersAt, wiring } from '../support/wiring';

async function nodeOnServerFor(host, actor) {
  const certificate = await certificateFor(host);
  const server = await startPostgres(['ssl=on', 'ssl_cert_file=cert.pem', 'ssl_key_file=key.pem'], {
    ...certificate,
    'pg_hba.conf': 'hostssl all all 127.0.0.1/32 scram-sha-256',
  });
  onTestFinished(server.remove);
  const node = await createNode({ ...wiring(actor.url), 'ca.pem': certificate['cert.pem'] });
  const refusal = async (query) => {
    node.env.ORGLOOP_STORE = server.url + query;
    const { stderr } = await node.run('apply', '--auto-approve');
    expect(stderr).not.toContain(new URL(server.url).password);
    return stderr;
  };
  return { node, server, refusal };
}

// A server of its own is needed, with settings that a given one does not have.
test.skipIf(process.env.ORGLOOP_TEST_POSTGRES)(
  'a store behind TLS is used once its certificate is trusted',
  async () => {
    const actor = await startServer();
    const { node, server, refusal } = await nodeOnServerFor('127.0.0.1', actor);
    expect(await refusal('')).toMatch(/no encryption.*sslmode=verify-full/s);
    expect(await refusal('?sslmode=verify-full')).toMatch(/self.signed certificate.*sslrootcert/s);
    expect(await refusal('?sslmode=verify-full&sslrootcert=absent.pem')).toMatch(/absent\.pem.*sslrootcert/s);

    node.env.ORGLOOP_STORE = `${server.url}?sslmode=verify-full&sslrootcert=${node.dir}/ca.pem`;
    await node.start(['start']);
    await node.post('in', { n: 7 });
    await expect.poll(() => numbersAt(actor)).toEqual([7]);
    await node.end('SIGTERM');

    const stranger = await nodeOnServerFor('localhost', actor);
    expect(await stranger.refusal('?sslmode=verify-full&sslrootcert=ca.pem')).toContain('does not match');
  },
);
