// Runs the built CLI on a scratch project, and puts what it prints between the README's capture markers.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { publish } from './lib/publish.mjs';
import { root } from './lib/schemas.mjs';

const PROJECT = `metadata: { name: acme }
sources:
  - { id: github, connector: webhook, config: { secret: "\${HOOK_SECRET}" } }
  - { id: alerts, connector: webhook, config: { secret: "\${HOOK_SECRET}" } }
actors:
  - { id: engineer, connector: exec, config: { command: [node, --version] } }
  - { id: reviewer, connector: exec, config: { command: [node, --version] } }
  - { id: on-call, connector: webhook, config: { url: "\${PAGER_URL}" } }
transforms:
  - { name: no-bots, type: package, package: filter, config: { exclude: { provenance.author_type: bot } } }
  - { name: dedup, type: package, package: dedup }
routes:
  - name: pr-review
    when: { source: github, kinds: [pull_request_review] }
    transforms: [{ ref: no-bots }, { ref: dedup }]
    then: { actor: engineer }
    with: { prompt_file: sops/review.md }
    wake: { mode: batch, key: "{{payload.number}}", cooldown: 5m }
  - name: ci-failure
    when: { source: github, kinds: [workflow_run], filter: { payload.conclusion: Failure } }
    then: { actor: engineer }
  - name: outage
    when: { source: alerts }
    then: { actor: on-call }
  - name: check-work
    when: { source: system, kinds: [session.completed], filter: { payload.actor: engineer } }
    then: { actor: reviewer }
  - name: rework
    when: { source: system, kinds: [session.failed], filter: { payload.actor: reviewer } }
    then: { actor: engineer }
`;
const PROMPT = 'Answer every review comment.\nPush your fixes to the same branch.\n';
/** The sections of `doctor` that tell of the machine, and would differ on another. */
const OF_THIS_MACHINE = /^(Machine|Daemon|Services and programs) ─|^╭/;
/** Has the CLI take its output for a terminal, so that Ink draws its reports. It has no input, so it asks no question. */
const AS_TERMINAL =
  'Object.assign(process.stdout, { isTTY: true, columns: 88, getWindowSize: () => [88, 50] }); process.argv.unshift(""); require(process.argv.splice(2, 1)[0])';

const dir = mkdtempSync(join(tmpdir(), 'orgloop-captures-'));
const pager = createServer((_request, response) => response.writeHead(410).end('This integration has been deleted'));
await once(pager.listen(0, '127.0.0.1'), 'listening');

async function orgloop(line, input = '') {
  const env = { PATH: process.env.PATH, HOME: dir, ORGLOOP_PORT: '0' };
  const child = spawn(process.execPath, ['-e', AS_TERMINAL, join(root, 'bin/run.js'), ...line.split(' ')], {
    cwd: dir,
    env,
  });
  child.stdin.end(input);
  const [output, errors] = await Promise.all([text(child.stdout), text(child.stderr)]);
  if (errors) throw new Error(`orgloop ${line}: ${errors}`);
  return stripVTControlCharacters(output).trimEnd();
}

function writeProject(yaml, prompt) {
  mkdirSync(join(dir, 'sops'), { recursive: true });
  writeFileSync(join(dir, 'orgloop.yaml'), yaml);
  writeFileSync(join(dir, 'sops/review.md'), prompt);
}

async function untilDead() {
  for (let look = 0; look < 100; look++) {
    if ((await orgloop('queue --state dead --json')) !== '[]') return;
    await sleep(100);
  }
  throw new Error('The wake that the pager refuses never became a dead letter');
}

async function capture() {
  writeProject(PROJECT, PROMPT);
  writeFileSync(
    join(dir, '.env'),
    `HOOK_SECRET=for-the-captures\nPAGER_URL=http://127.0.0.1:${pager.address().port}/\n`,
    { mode: 0o600 },
  );
  await orgloop('apply --auto-approve');
  for (let run = 0; run < 3; run++) await orgloop('emit github --kind workflow_run', '{"conclusion": "failure"}');
  await orgloop('emit github --kind pull_request_review', '{"payload": {}, "provenance": {"author_type": "bot"}}');
  await orgloop('emit alerts', '{"title": "Checkout is down"}');
  await untilDead();
  const sections = (await orgloop('doctor')).split('\n\n').filter((section) => !OF_THIS_MACHINE.test(section));
  const doctor = sections.join('\n\n').replace(/\b(evt|wak)_[0-9a-f]{16}/g, '$1_3f2a9c01d4000007');
  const routes = await orgloop('routes --format graph');
  writeProject(
    PROJECT.replace('Failure', '[failure, timed_out]').replace('cooldown: 5m', 'cooldown: 15m'),
    PROMPT.replace('Push your', 'Run the tests, then push your'),
  );
  return {
    plan: ['plan', await orgloop('plan')],
    routes: ['routes --format graph', routes],
    doctor: ['doctor', `${doctor}\n…`],
  };
}

try {
  let readme = readFileSync(join(root, 'README.md'), 'utf8');
  for (const [name, [line, output]] of Object.entries(await capture())) {
    const place = new RegExp(`(<!-- capture:${name} -->\n)[^]*?(<!-- /capture -->)`);
    if (!place.test(readme)) throw new Error(`README.md has no markers for the capture of ${name}`);
    readme = readme.replace(
      place,
      (_all, open, close) => `${open}\`\`\`text\n$ orgloop ${line}\n${output}\n\`\`\`\n${close}`,
    );
  }
  publish('README.md', readme);
} finally {
  await orgloop('stop --force');
  pager.close();
  rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
}
