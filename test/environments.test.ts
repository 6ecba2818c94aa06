import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { StateFolder } from '../src/control/state-folder';
import { freePort } from './support/http';
import { createProject, isAlive } from './support/project';

const NODES = `
sources:
  - { id: web, connector: webhook, config: { secret: "\${SECRET}" } }
actors:
  - { id: agent, connector: exec, config: { command: [cat] } }
`;

const PLAIN = `metadata: { name: acme }${NODES}
routes:
  - { name: work, when: { source: web }, then: { actor: agent }, wake: { budget: 50/1h } }
`;

const MANIFEST = `metadata: { name: acme }
inputs:
  budget: { type: string }
  extra: { type: boolean, default: false }
environments:
  staging: { inputs: { budget: 5/1h, extra: true } }
  prod: { inputs: { budget: 50/1h } }${NODES}
routes:
  - { name: work, when: { source: web }, then: { actor: agent }, wake: { budget: "\${inputs.budget}" } }
  - { name: extra, enabled: "\${inputs.extra}", when: { source: web, filter: { payload.x: 1 } }, then: { actor: agent } }
`;

/** Each environment has its port in its own file, and its daemon ends with the test. */
async function createEnvironments(manifest) {
  const ports = { staging: await freePort(), prod: await freePort() };
  const project = await createProject(
    {
      'orgloop.yaml': manifest,
      '.env': `SECRET=the-shared-secret\nORGLOOP_PORT=${ports.prod}\n`,
      '.env.staging': `SECRET=the-staging-secret\nORGLOOP_PORT=${ports.staging}\n`,
    },
    { ORGLOOP_PORT: undefined },
  );
  const folder = (name) => new StateFolder(join(project.dir, '.orgloop')).of(name);
  onTestFinished(() => {
    for (const name of Object.keys(ports)) {
      const pid = folder(name).readDaemon()?.pid;
      if (pid && isAlive(pid)) process.kill(pid, 'SIGKILL');
    }
  });
  return { project, ports, folder };
}

test('a project that gains environments keeps its state, and each then has its own daemon', async () => {
  const { project, ports, folder } = await createEnvironments(PLAIN);
  await project.apply();
  const { lineage } = JSON.parse(project.read('.orgloop/state.json'));

  project.write({ 'orgloop.yaml': MANIFEST });
  for (const command of [['pause', 'agent'], ['stop'], ['stop', '--force']]) {
    expect((await project.run(...command, '-e', 'staging')).stderr).toContain('the daemon has no environment yet');
  }
  await project.ok('pause', 'agent');
  expect(await project.json('apply', '-e', 'staging', '--auto-approve')).toMatchObject({ code: 'other-daemon' });
  await project.ok('apply', '-e', 'prod', '--auto-approve');
  expect(folder('prod').readState()).toMatchObject({ lineage, serial: 2, environment: 'prod' });
  expect((await project.run('status')).stderr).toContain('Add -e staging or -e prod');

  await project.ok('plan', '--environment=staging', '--out', 'staging.plan');
  expect(await project.json('apply', 'staging.plan', '-e', 'prod')).toMatchObject({ code: 'bad-plan' });
  await project.ok('apply', 'staging.plan');
  expect(folder('staging').dir).toBe(join(project.dir, '.orgloop/environments/staging'));
  for (const [name, port] of Object.entries(ports)) expect(folder(name).readDaemon()?.hookUrl).toContain(`:${port}`);
  const env = await project.spawn(['env'], { env: { ORGLOOP_ENVIRONMENT: 'staging' } }).done;
  expect(env.stdout).toMatch(/SECRET.*\.env\.staging.*same value/);

  // The first revision had no environment, and going back to it must not take the name away.
  await project.ok('rollback', '1', '-e', 'prod', '--auto-approve');
  expect(folder('prod').readState()).toMatchObject({ serial: 2, environment: 'prod' });

  // A service from before names no environment.
  await project.ok('stop', '-e', 'prod');
  await project.ok('start', '--resume', '--daemon');
  const outside = (...args) => project.spawn(['status', ...args], { cwd: project.home }).done;
  expect((await outside()).stderr).toContain(`--config ${project.dir} -e prod or --config ${project.dir} -e staging`);
  expect((await outside('-e', 'prod')).stdout).toContain('acme (prod) is running revision 2');
});

test("a daemon refuses another environment's or project's apply, unless it is to be renamed", async () => {
  const { project, folder } = await createEnvironments(MANIFEST);
  await project.ok('apply', '-e', 'prod', '--auto-approve');
  const { url, token } = folder('prod').readDaemon() ?? {};
  project.write({ '.env.staging': `ORGLOOP_URL=${url}\nORGLOOP_TOKEN=${token}\n` });

  const plan = await project.run('plan', '-e', 'staging', '--fail-on', 'other-daemon', '--out', 'wrong.plan');
  expect(plan.code).toBe(1);
  expect(plan.stderr).toContain('Check ORGLOOP_URL');
  expect(plan.stderr).not.toContain('accept');
  expect(plan.stdout).toContain(`Daemon: acme (prod), at ${url}. This plan is for staging.`);
  const refused = await project.run('apply', 'wrong.plan');
  expect(refused.stderr).toContain('This is acme (staging), and the daemon belongs to acme (prod)');

  for (const command of [['pause', 'agent'], ['stop'], ['audit'], ['inbox', 'drain', '--key', 'k']]) {
    expect((await project.run(...command, '-e', 'staging')).stderr).toContain('the daemon belongs to prod');
  }

  // The daemon decides for itself, whatever a client has checked.
  const { patch, baseline } = JSON.parse(project.read('wrong.plan')).plan;
  const { controlClient } = await import('../src/control/client');
  const request = { base: baseline, patch, literals: {}, variables: {}, summary: '' };
  await expect(controlClient({ url, token }).apply(request)).rejects.toMatchObject({ code: 'other-daemon' });

  project.write({ 'orgloop.yaml': MANIFEST.replace('acme', 'other') });
  expect(await project.json('apply', '-e', 'prod', '--auto-approve')).toMatchObject({ code: 'other-daemon' });
  await project.ok('apply', '-e', 'prod', '--auto-approve', '--rename');
  expect(folder('prod').readState()).toMatchObject({ serial: 2, graph: { settings: { name: 'other' } } });
  expect(await project.json('rollback', '-e', 'staging', '--auto-approve')).toMatchObject({ code: 'other-daemon' });

  project.write({ '.env.staging': '' });
  await project.ok('state', 'backup', 'prod.db', '-e', 'prod');
  const restore = await project.run('state', 'restore', 'prod.db', '-e', 'staging', '--auto-approve');
  expect(restore.stderr).toContain('This is a backup of prod, not of staging');
});

test('inputs are filled into defaults and variables, and what they give is checked', async () => {
  const manifest = `metadata: { name: acme }
inputs:
  vault: { type: string }
  hops: { type: integer, default: 3 }
  every: { type: string, default: 1h }
environments:
  staging: { inputs: { vault: test } }
  prod: { inputs: { vault: live, hops: 5 } }
defaults: { max_hops: "\${inputs.hops}" }
variables:
  LOGIN: { file: "\${inputs.vault}/login" }
  SECRET: { command: [echo, "\${inputs.vault}-secret", 1.10], refresh: "\${inputs.every}" }${NODES}`;
  const { project, folder } = await createEnvironments(manifest);
  project.write({ 'live/login': 'the-login' });
  await project.ok('apply', '-e', 'prod', '--auto-approve');
  expect(folder('prod').readState()?.graph.settings).toMatchObject({
    max_hops: 5,
    variables: { LOGIN: { file: 'live/login' }, SECRET: { command: ['echo', 'live-secret', '1.10'], refresh: '1h' } },
  });
  expect((await project.json('env', '-e', 'staging')).variables.LOGIN.origin).toBe('test/login');

  project.write({ 'orgloop.yaml': manifest.replace('hops: 5', 'hops: 0') });
  expect((await project.run('validate')).all).toMatch(/"max_hops" must be .*1.*only in prod/);
  project.write({ 'orgloop.yaml': `defaults: { max_hops: "\${inputs.hops}" }${NODES}` });
  expect((await project.run('validate')).all).toContain('"${inputs.hops}" cannot be used here');
});

test("env and doctor tell a remote daemon's own value from a default, and keep the name of a file", async () => {
  const file = '${SECRETS_DIR:-/run/secrets/orgloop}/webhook-secret';
  const { project, folder } = await createEnvironments(`${MANIFEST}variables: { SECRET: { file: "${file}" } }\n`);
  project.write({ '.env.prod': 'SECRETS_DIR=mount\n', 'mount/webhook-secret': 'the-secret' });
  await project.ok('apply', '-e', 'prod', '--auto-approve');
  const { url, token } = folder('prod').readDaemon() ?? {};
  const checkout = await createProject({
    'orgloop.yaml': project.read('orgloop.yaml'),
    '.env.prod': `ORGLOOP_URL=${url}\nORGLOOP_TOKEN=${token}\n`,
  });

  const { stdout } = await checkout.ok('env', '-e', 'prod');
  expect(stdout).toMatch(/SECRETS_DIR +the daemon +set/);
  expect(stdout).toMatch(/SECRET +file .*….*\/webhook-secret +set/);
  expect((await checkout.run('doctor', '--offline', '-e', 'prod')).stdout).toMatch(/SECRETS_DIR +Set\n/);
});

test("doctor checks the variables on a daemon's machine that has no checkout", async () => {
  const machine = await createProject({
    '.env': `SECRET=op://prod/web/secret\nORGLOOP_CONTROL_ADDR=127.0.0.1:${await freePort()}\n`,
  });
  await machine.ok('start', '--resume', '--daemon');
  const { url, token } = new StateFolder(join(machine.dir, '.orgloop')).readDaemon() ?? {};
  const checkout = await createProject({ 'orgloop.yaml': PLAIN }, { ORGLOOP_URL: url, ORGLOOP_TOKEN: token });
  await checkout.ok('apply', '--auto-approve');
  expect((await machine.run('doctor', '--offline')).stdout).toContain('SECRET: Its value is a reference to 1Password');
});

test('a token with more than the token in it is refused by name, and not shown', async () => {
  const env = { ORGLOOP_URL: `http://127.0.0.1:${await freePort()}`, ORGLOOP_TOKEN: 'olp_abc\nThat is "ci".' };
  const { stderr } = await (await createProject({}, env)).run('status');
  expect(stderr).toContain('ORGLOOP_TOKEN holds more than a token');
  expect(stderr).not.toContain('olp_abc');
});

test('validate, test and plan --base cover every environment, and show what they share once', async () => {
  const tests = `
env: { SECRET: any }
tests:
  - { name: works, events: [{ source: web }], expect: [{ route: work, wakes: 1 }] }
  - { name: extra, events: [{ source: web, payload: { x: 1 } }], expect: [{ route: extra, wakes: 1 }] }
  - { name: burst, until: 1m, events: [{ source: web, repeat: 9 }], expect: [{ route: work, wakes: 9 }] }
  - { name: live, environments: [prod], events: [{ source: web }], expect: [{ route: work }] }
`;
  const project = await createProject({ 'orgloop.yaml': MANIFEST, 'tests/all.yaml': tests });
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], { cwd: project.dir });
  git('init', '-q');
  git('add', '.');
  git('commit', '-qm', 'First');
  expect((await project.json('environments')).environments).toEqual([{ name: 'staging' }, { name: 'prod' }]);

  const run = await project.json('test');
  expect(run.tests.map(({ name, environments, failures }) => [name, environments, failures.length])).toEqual([
    ['works', undefined, 0],
    ['extra', ['staging'], 0],
    ['burst', ['staging'], 1],
    ['burst', ['prod'], 0],
    ['live', ['prod'], 0],
  ]);
  expect(run.skipped).toMatchObject([{ name: 'extra', environments: ['prod'], not_enabled: 'route.extra' }]);

  project.write({
    'orgloop.yaml': MANIFEST.replace('50/1h', '90/1h').replace('name: work,', 'name: work, description: Shared,'),
  });
  for (const format of ['text', 'markdown', 'github']) {
    const { stdout } = await project.ok('plan', '--base', 'HEAD', '--format', format);
    expect(stdout.match(/description: "Shared"/g), format).toHaveLength(1);
    expect(stdout, format).toContain('wake.budget: "50/1h" → "90/1h" (only in prod)');
    expect(stdout, format).toContain('In staging: 0 to add, 1 to change, 0 to remove.');
  }
  const gated = await project.run('plan', '--base', 'HEAD', '--fail-on', 'risk', '--json');
  expect(gated.code).toBe(1);
  expect(JSON.parse(gated.stdout).risks).toMatchObject([{ code: 'budget-raised', environments: ['prod'] }]);

  const broken = MANIFEST.replace('{ id: web,', '{ id: web, enabled: "${inputs.extra}",').replace(
    '[cat]',
    '[cat], typo: 1',
  );
  project.write({ 'orgloop.yaml': broken });
  const { diagnostics } = await project.json('validate');
  expect(diagnostics.map(({ code, environments }) => [code, environments])).toEqual([
    ['unknown-key', undefined],
    ['not-enabled', ['prod']],
  ]);
});

test('hooks and services of two environments stand side by side', async () => {
  const manifest = 'environments: { staging: , prod: }\nsources: [{ id: claude, connector: claude-code }]\n';
  const project = await createProject({ 'orgloop.yaml': manifest });
  for (const name of ['staging', 'prod']) {
    await project.ok('hook', 'install', 'claude-code', '-e', name);
    await project.ok('install-service', '--systemd', '-e', name);
    const unit = readFileSync(join(project.home, `.config/systemd/user/orgloop-${name}.service`), 'utf8');
    expect(unit).toContain(`"--environment" "${name}"`);
  }
  await project.ok('hook', 'uninstall', 'claude-code', '-e', 'staging');
  const settings = readFileSync(join(project.home, '.claude/settings.json'), 'utf8');
  expect(settings).toContain('--environment prod');
  expect(settings).not.toContain('--environment staging');

  const hook = ['hook', 'claude-code-stop', '--config', project.dir, '--environment', 'prod', '--source', 'claude'];
  await project.spawn(hook, { input: '{"session_id":"s"}' }).done;
  expect(existsSync(join(project.dir, '.orgloop/environments/prod/spool'))).toBe(true);
});

test('the containers of two environments share no Compose project, and so no volume, and no port', async () => {
  const project = await createProject(
    { 'orgloop.yaml': 'environments: { staging: , prod: }\n', '.env.staging': 'ORGLOOP_PORT=4900\n' },
    { ORGLOOP_PORT: undefined },
  );
  const install = async (name) => {
    const { stdout } = await project.ok('install-service', '--docker', '-e', name);
    expect(stdout).toContain(`docker compose -f docker-compose.${name}.yaml up`);
    return parse(project.read(`docker-compose.${name}.yaml`));
  };
  const prod = await install('prod');
  const staging = await install('staging');
  expect(prod.name).toMatch(/^[a-z\d][a-z\d_-]*-prod$/);
  expect(staging.name).toMatch(/-staging$/);
  expect(prod.services.orgloop.ports).toEqual(['127.0.0.1:4800:4800']);
  expect(staging.services.orgloop.ports).toEqual(['127.0.0.1:4900:4800']);
});
