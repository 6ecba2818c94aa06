// Stores what this build writes in test/fixtures/format-N, for every later build to open. Run it, after a build, when
// the store gets a new format. The fixture of a released format never changes.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { promisify } from 'node:util';
import { freePort } from './lib/ports.mjs';
import { root } from './lib/schemas.mjs';

const MANIFEST = `metadata: { name: fixture }
defaults: { event_retention: 36500d }
sources:
  - { id: in, connector: webhook }
  - { id: clock, connector: cron, config: { schedules: [{ name: rare, cron: every 36500d }] } }
actors:
  - { id: agent, connector: webhook, config: { url: "\${AGENT_URL}" } }
transforms:
  - { name: once, package: dedup, config: { key: [payload.n], window: 36500d } }
routes:
  - name: each
    when: { source: in }
    transforms: [{ ref: once }]
    then: { actor: agent }
    with: { prompt_file: prompt.md }
    wake: { key: all }
  - { name: digest, when: { source: in }, then: { actor: agent }, wake: { mode: digest } }
`;
const USER_VERSION_AT = 60;

const statuses = [200, 400];
const actor = createServer((_request, response) => response.writeHead(statuses.shift()).end());
await once(actor.listen(0, '127.0.0.1'), 'listening');
const [dir, port] = [mkdtempSync(join(tmpdir(), 'orgloop-fixture-')), await freePort()];
const env = {
  HOME: dir,
  ORGLOOP_PORT: port,
  GITHUB_ACTOR: 'fixture',
  AGENT_URL: `http://127.0.0.1:${actor.address().port}`,
};
const run = (...args) => promisify(execFile)(process.execPath, [join(root, 'bin/run.js'), ...args], { cwd: dir, env });
const post = (n) =>
  fetch(`http://127.0.0.1:${port}/webhook/in`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'idempotency-key': `delivery-${n}` },
    body: `{"n":${n},"id":12345678901234567890}`,
  });
async function until(isReached) {
  for (let looks = 0; looks < 100; looks++, await pause(100)) {
    if (isReached(JSON.parse((await run('status', '--json')).stdout).backlog)) return;
  }
  throw new Error('The daemon did not get there');
}

try {
  writeFileSync(join(dir, 'orgloop.yaml'), MANIFEST);
  writeFileSync(join(dir, 'prompt.md'), 'As applied.\n');
  await run('apply', '--auto-approve');
  // One delivered, one dead, two queued in order, and all four waiting for the digest.
  for (const n of [0, 1]) await post(n);
  await until(({ routes, cursors }) => cursors.length > 0 && routes.some(({ dead }) => dead > 0));
  await run('pause', 'actor.agent');
  for (const n of [2, 3]) await post(n);
  await until(({ unrouted }) => unrouted === 0);
  writeFileSync(join(dir, 'prompt.md'), 'As planned.\n');
  await run('plan', '--out', 'saved.plan');
  await run('stop');

  const format = readFileSync(join(dir, '.orgloop/orgloop.db')).readUInt32BE(USER_VERSION_AT);
  const fixture = join(root, `test/fixtures/format-${format}`);
  mkdirSync(fixture, { recursive: true });
  for (const name of ['.orgloop/orgloop.db', '.orgloop/state.json', 'saved.plan', 'orgloop.yaml', 'prompt.md'])
    copyFileSync(join(dir, name), join(fixture, basename(name)));
} finally {
  await run('stop', '--force');
  actor.close();
  rmSync(dir, { recursive: true });
}
