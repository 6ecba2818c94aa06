import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { mapProgram } from '../../src/sdk/process/command-words';
import { createClockedProject } from '../support/daemon';
import { startServer } from '../support/http';
import { createProject } from '../support/project';
import { wiring } from '../support/wiring';

test.each([
  [
    ['./fix.sh', './data.txt'],
    ['<./fix.sh>', './data.txt'],
  ],
  [
    ['cat', './data.txt'],
    ['cat', './data.txt'],
  ],
  [
    ['/usr/bin/python3.12', '-u', 'fix.py', 'in.py'],
    ['/usr/bin/python3.12', '-u', '<fix.py>', 'in.py'],
  ],
  [
    ['.venv/bin/python', 'fix.py'],
    ['.venv/bin/python', '<fix.py>'],
  ],
  [
    ['deno', 'run', '--allow-net', 'fix.ts'],
    ['deno', 'run', '--allow-net', '<fix.ts>'],
  ],
  [
    ['python3', '-m', 'fix'],
    ['python3', '-m', 'fix'],
  ],
  [
    ['bash', '-ec', 'node fix.js "a b" | tee log'],
    ['bash', '-ec', `node '<fix.js>' "a b" | tee log`],
  ],
  [
    ['sh', '-c', 'A=b/c ./fix.sh; true'],
    ['sh', '-c', `A=b/c '<./fix.sh>'; true`],
  ],
  [
    ['sh', '-c', './fix$N.sh'],
    ['sh', '-c', './fix$N.sh'],
  ],
])('the program of %j', (command, expected) => {
  expect(mapProgram(command, (word) => `<${word}>`)).toEqual(expected);
});

test("an edit to an actor's program waits for an apply, and the applied text finds its neighbours", async () => {
  const fix = (version) => `#!/bin/sh\n. "$(dirname "$0")/../lib/word.sh"\necho ${version} $WORD >> runs\n`;
  const project = await createClockedProject({
    ...wiring('', { actors: [{ id: 'agent', connector: 'exec', config: { command: ['./agents/fix.sh'] } }] }),
    'agents/fix.sh': fix('first'),
    'lib/word.sh': 'WORD=beside',
    runs: '',
  });
  async function run() {
    await project.post('in', {});
    await project.settle();
    return project.read('runs').trim().split('\n').at(-1);
  }
  project.write({ 'agents/fix.sh': fix('second') });
  expect(await run()).toBe('first beside');
  const { stdout } = await project.apply();
  expect(stdout).toMatch(/program: "agents\/fix.sh" \(text changed\).*\+ echo second/s);
  // A daemon on another machine has no such file either.
  rmSync(join(project.dir, 'agents'), { recursive: true });
  expect(await run()).toBe('second beside');
});

test('the program of a token_command is applied like any other, and its text is kept like a secret', async () => {
  const sink = await startServer();
  const auth = { type: 'bearer', token_command: 'sh token.sh', token_ttl: '1s' };
  const project = await createClockedProject({
    ...wiring(sink.url, { actor: { config: { auth } } }),
    'token.sh': 'echo first-hush',
  });
  async function sent() {
    project.clock.advance(2000);
    await project.post('in', {});
    await project.settle();
    return sink.requests.at(-1).headers.authorization;
  }
  expect((await project.ok('plan')).stdout).toContain('No changes');
  project.write({ 'token.sh': 'echo second-hush' });
  expect(await sent()).toBe('Bearer first-hush');
  const { all } = await project.apply();
  expect(all).toContain('secret_program.text: (sensitive) (value changed)');
  expect(await sent()).toBe('Bearer second-hush');

  const entries = readdirSync(join(project.dir, '.orgloop'), { recursive: true, withFileTypes: true });
  const stored = entries.filter((each) => each.isFile()).map((each) => readFileSync(join(each.parentPath, each.name)));
  const shown = [all, (await project.ok('inspect', 'agent')).all, JSON.stringify(await project.api().status())];
  expect([...stored, ...shown].filter((text) => text.includes('-hush'))).toEqual([]);
});

test('only a text file of the project joins the graph, and one that could not start is an error', async () => {
  const commands = {
    installed: ['./node_modules/.bin/agent'],
    binary: ['./agent.bin'],
    elsewhere: ['./only-on-the-server.sh'],
    interpreted: ['node', 'fix.js'],
  };
  const actors = Object.entries(commands).map(([id, command]) => ({ id, connector: 'exec', config: { command } }));
  actors.push({ id: 'agent', connector: 'exec', config: { cwd: 'work', command: ['sh'], args: ['fix.sh'] } });
  const project = await createProject({
    ...wiring('', { actors }),
    'node_modules/.bin/agent': '#!/bin/sh\n',
    'agent.bin': Buffer.from([0x7f, 0, 1]),
    'fix.js': 'console.log(1)',
    'work/fix.sh': 'true',
  });
  const programs = (await project.ok('plan')).stdout.match(/(?<=program: ").*(?=")/g);
  expect(programs.sort()).toEqual(['fix.js', 'work/fix.sh']);

  project.write({ 'only-on-the-server.sh': 'true' });
  expect((await project.run('validate')).all).toContain('Run "chmod +x only-on-the-server.sh"');
});

test("a route's step cannot name a program of the project, which the plan would not show", async () => {
  const files = (binary_path) => ({
    'orgloop.yaml': {
      sources: [{ id: 'in', connector: 'webhook' }],
      actors: [{ id: 'agent', connector: 'exec', config: { command: ['true'] } }],
      routes: [
        {
          name: 'work',
          when: { source: 'in' },
          transforms: [{ ref: 'agent-gate', config: { binary_path } }],
          then: { actor: 'agent' },
        },
      ],
    },
  });
  const project = await createProject({ ...files('./ctl.sh'), 'ctl.sh': '#!/bin/sh\necho []\n' });
  const { code, all } = await project.run('validate');
  expect([code, all]).toEqual([2, expect.stringContaining('ctl.sh is a program of the project')]);
  project.write(files('/opt/agent-ctl'));
  await project.ok('validate');
});

test("a daemon that has no checkout runs an actor's program", async () => {
  const server = await createProject({ 'orgloop.yaml': 'routes: []' });
  await server.ok('start', '--daemon');
  const { url, token } = server.daemon();
  const actors = [{ id: 'agent', connector: 'exec', config: { command: ['./agents/fix.sh'] } }];
  const files = { ...wiring('', { actors }), 'agents/fix.sh': '#!/bin/sh\necho fixed > result\n' };
  const client = await createProject(files, { ORGLOOP_URL: url, ORGLOOP_TOKEN: token });
  await client.apply();
  await server.post('in', {});
  await expect.poll(() => server.read('result')).toBe('fixed\n');
});
