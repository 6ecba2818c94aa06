import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Variables } from '../../src/control/environment';
import { createProject } from '../support/project';
import { ESC, KEYS, openTerminal, pasted } from '../support/terminal';

const manifest = (...actors) => ({
  sources: [{ id: 'in', connector: 'webhook' }],
  actors,
  routes: actors.map(({ id }) => ({ name: `to-${id}`, when: { source: 'in' }, then: { actor: id } })),
});
const cat = (id, env = {}) => ({ id, connector: 'exec', config: { command: ['cat'], env } });
const serials = async (project) => (await project.json('history')).revisions.map(({ serial }) => serial);

test('apply asks, shows each node as it really stands, and names those that a refusal is about', async () => {
  const project = await createProject({ 'orgloop.yaml': manifest(cat('a')) });
  for (const [key, code] of [
    [KEYS.enter, 1],
    [KEYS.ctrlC, 130],
  ]) {
    const screen = openTerminal(project, ['apply'], { env: { CI: '' } });
    await screen.answer('? Apply these changes?', key);
    expect(await screen.ended()).toBe(code);
    expect(screen.raw()).toContain(`${ESC}[32m+`);
  }
  expect(await serials(project)).toEqual([]);

  // This plugin is not ready until the test says so.
  project.write({
    'orgloop.yaml': manifest(cat('a'), { id: 'slow', connector: './slow.mjs' }),
    'slow.mjs': `import { existsSync } from 'node:fs';
      import { setTimeout } from 'node:timers/promises';
      export default () => ({ id: 'slow', target: class {
        async init() { while (!existsSync(${JSON.stringify(join(project.dir, 'go'))})) await setTimeout(20); }
        async deliver() { return { status: 'delivered' }; }
        async shutdown() {}
      } });`,
  });
  const applying = openTerminal(project, ['apply']);
  await applying.answer('? Apply these changes?', 'y');
  await applying.sees(/○ actor\.a +ready\n +\S actor\.slow +preparing/);
  expect(applying.text()).not.toContain('added');
  project.write({ go: '' });
  expect(await applying.ended()).toBe(0);
  expect(applying.text()).toMatch(/all went live together\n( +✓ \S+ +added\n){5}\n╭─ success ─+╮\n│ Applied: 5 added/);

  project.write({ 'orgloop.yaml': manifest(cat('a'), cat('b', { TOKEN: '${UNSET}' })) });
  const refused = openTerminal(project, ['apply', '--auto-approve']);
  expect(await refused.ended()).toBe(1);
  expect(refused.text()).toMatch(/refused, so nothing changed\n +✗ actor\.b +cannot run\n +○ actor\.slow +not applied/);
  expect((await project.json('apply', '--auto-approve')).faults).toEqual([
    { address: 'actor.b', message: expect.stringContaining('UNSET is not set') },
  ]);

  project.write({ 'orgloop.yaml': manifest(cat('a')) });
  const plain = openTerminal(project, ['apply'], { env: { NO_COLOR: '1' } });
  await plain.answer('Apply these changes? [y/N]', 'yes\r');
  expect(await plain.ended()).toBe(0);
  const back = openTerminal(project, ['rollback']);
  await back.answer('? Apply these changes?', 'y');
  expect(await back.ended()).toBe(0);
  expect(back.text()).toMatch(/✓ actor\.slow +added/);
  expect(await serials(project)).toEqual([3, 2, 1]);
});

test('state restore asks first', async () => {
  const project = await createProject({ 'orgloop.yaml': manifest(cat('a')) });
  await project.apply();
  await project.ok('state', 'backup', 'one.db');
  await project.apply({ 'orgloop.yaml': manifest(cat('b')) });
  for (const [key, left] of [
    ['n', [2, 1]],
    ['y', [1]],
  ]) {
    const screen = openTerminal(project, ['state', 'restore', 'one.db']);
    await screen.answer(/The backup holds revision 1.*\? Restore it\?/s, key);
    await screen.ended();
    expect(await serials(project)).toEqual(left);
  }
});

test('env fills in what is missing without showing it, and keeps the rest of .env', async () => {
  const env = Object.fromEntries(
    ['A_EMPTY', 'B_KEY', 'C_SKIPPED', 'D_LATE', 'KEPT'].map((name) => [name, `\${${name}}`]),
  );
  const before = '\ufeff# Ours\r\nexport A_EMPTY= # from the vault\r\n\r\nKEPT="one # two"\r\n';
  const project = await createProject({ 'orgloop.yaml': manifest(cat('a', env)), '.env': before });
  const git = (...args) => execFileSync('git', args, { cwd: project.dir, env: project.env, stdio: 'pipe' });
  git('init');
  git('add', '.env');
  const tracked = openTerminal(project, ['env']);
  await tracked.answer('Fill in 4 variables now?', 'y');
  expect(await tracked.ended()).toBe(1);
  expect(tracked.text()).toContain('git rm --cached .env');
  git('rm', '--cached', '.env');

  const screen = openTerminal(project, ['env']);
  await screen.answer('Fill in 4 variables now?', 'y');
  await screen.answer('? A_EMPTY', `hunter#2$x${KEYS.backspace}é${KEYS.enter}`);
  await screen.answer('? B_KEY', `${pasted('-----BEGIN-----\rhunter3\r-----END-----\r')}${KEYS.enter}`);
  await screen.answer('? C_SKIPPED', KEYS.enter);
  await screen.answer('? D_LATE', `hunter4${KEYS.ctrlC}`);
  expect(await screen.ended()).toBe(130);

  expect(screen.raw()).not.toContain('hunter');
  expect(project.read('.env')).toBe(
    `${before.replace('= #', () => "='hunter#2$é' #")}B_KEY='-----BEGIN-----\r\nhunter3\r\n-----END-----'\r\n`,
  );
  expect(new Variables({}, { dir: project.dir, environment: undefined }).lookup('B_KEY')).toBe(
    '-----BEGIN-----\nhunter3\n-----END-----',
  );
  expect(statSync(join(project.dir, '.env')).mode & 0o777).toBe(0o600);
  expect(String(git('check-ignore', '.env'))).toBe('.env\n');
});

test('init asks, writes nothing if it is interrupted, and installs the hook that it offers', async () => {
  const project = await createProject();
  const left = openTerminal(project, ['init', '--name', 'given']);
  await left.answer('? What is it for?', KEYS.ctrlC);
  expect(await left.ended()).toBe(130);
  expect(left.text()).not.toContain('called');
  expect(readdirSync(project.dir)).toEqual([]);

  const screen = openTerminal(project, ['init']);
  await screen.answer('? What is the project called?', `acme${KEYS.enter}`);
  await screen.answer('? What is it for?', KEYS.enter);
  await screen.answer('? Where do events come from?', `${KEYS.down.repeat(4)} ${KEYS.enter}`);
  await screen.answer('? Whom should they wake?', `jj ${KEYS.enter}`);
  await screen.answer('? Add a CI pipeline?', `${KEYS.down}${KEYS.enter}`);
  await screen.answer('? Install the hook', KEYS.enter);
  expect(await screen.ended()).toBe(0);
  expect(screen.text()).toMatch(/orgloop env +# fill in SLACK/);
  expect(await project.json('routes')).toMatchObject({
    project: 'acme',
    sources: ['claude-code', 'webhook'],
    actors: ['notebook', 'slack'],
  });
  expect(existsSync(join(project.dir, '.github/workflows/orgloop.yml'))).toBe(true);
  expect(readFileSync(join(project.home, '.claude/settings.json'), 'utf8')).toContain(
    `claude-code-stop --config ${project.dir}`,
  );
});
