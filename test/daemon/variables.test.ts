// Entries under `variables`: values that the daemon reads from a file or a command.
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Secrets } from '../../src/engine/secrets';
import { leaksIn, MARKER } from '../input/planting';
import { startServer } from '../support/http';
import { createProject } from '../support/project';
import { wiring } from '../support/wiring';

const withVariables = (url, variables, headers = {}) =>
  wiring(url, { variables, actor: { config: { auth: { type: 'bearer', token: '${TOKEN}' }, headers } } });

/** The headers with which the next event reaches `actor`. */
async function nextHeaders(project, actor) {
  const count = actor.requests.length;
  await project.post('in', {});
  await expect.poll(() => actor.requests.length).toBe(count + 1);
  return actor.requests[count].headers;
}

const findingsOf = async (project) => (await project.json('status')).findings;

test('a file is followed as Kubernetes rotates it, and a failure keeps the old value', async () => {
  const actor = await startServer();
  const variables = { TOKEN: { file: 'mount/token', refresh: '1s' } };
  const project = await createProject({
    ...withVariables(actor.url, variables, { 'X-Stage': '${STAGE}' }),
    '.env': 'STAGE=applied\nTOKEN=left-over\n',
  });
  const mount = join(project.dir, 'mount');
  const rotate = (version, text) => {
    project.write({ [`mount/..${version}/token`]: text });
    symlinkSync(`..${version}`, join(mount, '..next'));
    renameSync(join(mount, '..next'), join(mount, '..data'));
  };
  expect((await project.ok('plan')).all).toContain('variables.TOKEN.file: "mount/token"');
  expect((await project.run('apply', '--auto-approve')).stderr).toContain(`TOKEN: ${mount}/token does not exist`);

  mkdirSync(mount);
  symlinkSync('..data/token', join(mount, 'token'));
  rotate(1, `${MARKER}-one\n`);
  await project.apply();
  expect((await nextHeaders(project, actor)).authorization).toBe(`Bearer ${MARKER}-one`);

  project.write({ '.env': 'STAGE=not-applied\n' });
  rotate(2, `${MARKER}-two\r\n`);
  await expect.poll(async () => (await nextHeaders(project, actor)).authorization).toBe(`Bearer ${MARKER}-two`);
  expect((await nextHeaders(project, actor))['x-stage']).toBe('applied');
  project.write({ '.env': 'STAGE=applied\n' });
  expect(await project.json('plan')).toMatchObject({ baseline: { serial: 1 }, summary: { change: 0 }, warnings: [] });

  rotate(3, '');
  await expect.poll(() => findingsOf(project)).toMatchObject([{ code: 'refresh_fails', severity: 'warning' }]);
  expect((await nextHeaders(project, actor)).authorization).toBe(`Bearer ${MARKER}-two`);
  expect((await project.json('env')).variables.TOKEN).toMatchObject({
    from: 'file',
    origin: 'mount/token',
    daemon: 'failing',
    error: 'its file is empty',
  });
  rotate(4, 'op://prod/agent/token');
  await expect.poll(() => findingsOf(project)).toEqual([]);
  expect((await project.run('doctor', '--offline')).all).toContain(
    'a reference to 1Password that nothing has resolved',
  );
  const stored = readdirSync(join(project.dir, '.orgloop')).filter((name) => name.includes('.'));
  expect(leaksIn(stored.map((name) => project.read(`.orgloop/${name}`)).join('\n'))).toEqual([]);
});

test('only the daemon runs a command, as it was applied, and a new or changed one is a risk', async () => {
  const actor = await startServer();
  const script = (prefix) =>
    `#!/bin/sh\ntouch ran\nvalue=${prefix}-$1-$LOGIN-$(cat store) || { echo "$LOGIN is locked out" >&2; exit 4; }\necho "$value"\n`;
  const variables = { LOGIN: { file: 'login' }, TOKEN: { command: ['./read.sh', '${ITEM}'] } };
  const project = await createProject({
    ...withVariables(actor.url, { LOGIN: variables.LOGIN }),
    'read.sh': script('a'),
    login: `${MARKER}\n`,
    store: 'one',
    '.env': 'TOKEN=op://prod/agent/token\nITEM=item\n',
  });
  await project.apply();
  expect((await project.json('env')).variables.TOKEN.unresolved).toBe('1Password');

  project.write(withVariables(actor.url, variables));
  const risksOf = async () => (await project.json('plan')).risks.map(({ code, message }) => `${code}: ${message}`);
  expect(await risksOf()).toEqual(['variable-command: The daemon will run a command to get TOKEN: ./read.sh ${ITEM}']);
  await Promise.all(
    [['validate'], ['env', 'check'], ['doctor'], ['plan', '--out', 'saved']].map((line) => project.run(...line)),
  );
  expect(existsSync(join(project.dir, 'ran'))).toBe(false);
  await project.ok('apply', 'saved');
  expect((await nextHeaders(project, actor)).authorization).toBe(`Bearer a-item-${MARKER}-one`);
  expect(await risksOf()).toEqual([]);

  const riskIdFor = async (text) => {
    project.write({ 'read.sh': text });
    return (await project.json('plan')).risks[0].id;
  };
  const accepted = await riskIdFor(script('b'));
  expect(await riskIdFor(script('c'))).not.toBe(accepted);
  expect(await riskIdFor(script('b'))).toBe(accepted);

  project.write({ store: 'two' });
  expect(await risksOf()).toEqual([expect.stringContaining('read.sh to get TOKEN, and that program has changed')]);
  await project.ok('env', 'reload', '-m', 'rotated');
  expect((await nextHeaders(project, actor)).authorization).toBe(`Bearer a-item-${MARKER}-two`);
  await project.ok('env', 'reload', '-m', 'nothing new');
  const [entry] = (await project.json('audit')).entries;
  expect([entry.message, entry.details]).toEqual(['rotated', { serial: 2, summary: 'a new value of TOKEN' }]);

  rmSync(join(project.dir, 'store'));
  const { stderr } = await project.run('apply', '--auto-approve');
  expect(stderr).toMatch(/TOKEN: its command exited with 4: .*\$\{LOGIN\} is locked out/);
  project.write({ store: 'three' });
  await project.apply(withVariables(actor.url, { ...variables, TOKEN: { ...variables.TOKEN, refresh: '1s' } }));
  project.write({ store: 'four' });
  await expect.poll(async () => (await nextHeaders(project, actor)).authorization).toBe(`Bearer b-item-${MARKER}-four`);

  await project.ok('stop');
  await project.ok('start', '--resume', '--daemon');
  await project.apply({ ...withVariables(actor.url, undefined), '.env': 'TOKEN=plain-again\n' });
  expect((await nextHeaders(project, actor)).authorization).toBe('Bearer plain-again');
});

test('mistakes under variables are all named, and a value written there is not shown', async () => {
  const variables = {
    PLAIN: MARKER,
    BOTH: { file: 'a', command: 'b' },
    ORGLOOP_URL: { file: 'a' },
    OFTEN: { command: ['a'], refresh: '10ms' },
    LATER: { command: ['a', '${OFTEN}'] },
    TYPO: { comand: 'a' },
  };
  const project = await createProject(wiring('http://127.0.0.1:1', { variables }));
  const { all } = await project.run('validate');
  expect(leaksIn(all)).toEqual([]);
  for (const message of [
    'PLAIN must say where its value comes from',
    'Give either "file" or "command"',
    'ORGLOOP_URL is a setting of orgloop',
    '"refresh" must be at least 1s',
    'OFTEN has no value yet',
    'Did you mean "command"',
  ])
    expect(all).toContain(message);
});

test('only the latest values of a variable that is refreshed are remembered', () => {
  const secrets = new Secrets();
  for (let turn = 100; turn < 300; turn++) secrets.add(`rotated-${turn}`, '${TOKEN}');
  expect(secrets.redact('rotated-100 rotated-260 rotated-299')).toBe('rotated-100 ${TOKEN} ${TOKEN}');
});
