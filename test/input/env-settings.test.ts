// What `.env` says about orgloop itself, and values that would fail only later.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { expect, onTestFinished, test } from 'vitest';
import { certificateFor } from '../support/certificate';
import { startServer } from '../support/http';
import { createProject } from '../support/project';
import { wiring } from '../support/wiring';

test('NODE_EXTRA_CA_CERTS in .env holds for doctor and for a daemon, which still stops on a signal', async () => {
  const files = await certificateFor('127.0.0.1');
  let wakes = 0;
  const server = createServer({ key: files['key.pem'], cert: files['cert.pem'] }, (request, response) => {
    if (request.method === 'POST') wakes++;
    request.resume().on('end', () => response.end());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const project = await createProject({ ...files, ...wiring(`https://127.0.0.1:${server.address().port}`) });
  expect((await project.run('doctor')).all).toContain('NODE_EXTRA_CA_CERTS');

  project.write({ '.env': 'NODE_EXTRA_CA_CERTS=cert.pem\n' });
  expect((await project.ok('doctor')).all).not.toContain('certificate');
  const daemon = project.spawn(['start']);
  await expect.poll(() => project.daemon()?.hookUrl).toBeDefined();
  await expect.poll(async () => (await project.post('in', {})).status).toBe(200);
  await expect.poll(() => wakes).toBe(1);
  daemon.child.kill('SIGTERM');
  expect([(await daemon.done).code, project.daemon()]).toEqual([0, undefined]);
});

test('ORGLOOP_URL and ORGLOOP_TOKEN come from .env, unless git tracks it', async () => {
  const actor = await startServer();
  const server = await createProject(wiring(actor.url));
  await server.apply();
  const { url, token } = server.daemon();
  const client = await createProject({ '.env': `ORGLOOP_URL=${url}\nORGLOOP_TOKEN=${token}\n` });
  await client.apply(wiring(`${actor.url}/moved`));
  expect([client.daemon(), (await server.json('status')).serial]).toEqual([undefined, 2]);

  execFileSync('git', ['init', '-q'], { cwd: client.dir });
  await client.ok('history');
  execFileSync('git', ['add', '.env'], { cwd: client.dir });
  expect((await client.run('plan')).stderr).toContain('Git tracks .env');

  // Git refuses a checkout of another user, which is what many jobs in containers have.
  const refused = await client.spawn(['history'], { env: { GIT_TEST_ASSUME_DIFFERENT_OWNER: '1' } }).done;
  expect(refused.stderr).toContain('Cannot tell whether git tracks .env');
});

test("a signing secret that ends in a line break, and a shell's default, are named", async () => {
  const actor = await startServer();
  const files = wiring(`${actor.url}/\${STAGE-dev}`, { source: { config: { secret: '${HOOK_SECRET}' } } });
  const project = await createProject(files, { HOOK_SECRET: 's3cret\n' });
  for (const line of ['apply --auto-approve', 'doctor --offline']) {
    const { code, all } = await project.run(...line.split(' '));
    expect([code === 0, all]).toEqual([
      false,
      expect.stringContaining('ends in a line break, so no signature would match'),
    ]);
    expect(all).toContain('For a default, write "${STAGE:-dev}"');
  }
});
