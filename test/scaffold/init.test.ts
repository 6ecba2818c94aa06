import { execFile } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import Ajv from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { INIT_CONNECTORS } from '../../src/services/scaffold/init';
import { createProject, ROOT, scratchDir } from '../support/project';

const run = promisify(execFile);
const filesOf = (project) => readdirSync(project.dir, { recursive: true }).sort();

/** The project compiles with no warning about its YAML, and each route has a test. */
async function expectSound(project) {
  const { warnings, routes } = await project.json('plan');
  expect(warnings.filter(({ code }) => code !== 'missing-variable')).toEqual([]);
  const tests = filesOf(project).flatMap((file) => (/^tests.+yaml$/.test(file) ? parse(project.read(file)).tests : []));
  const tested = new Set(tests.flatMap((each) => each.expect.map(({ route }) => route)));
  expect([...tested].sort()).toEqual(routes.map(({ name }) => name).sort());
}

test('a new project applies with no variable set, and does what its next steps say', async () => {
  const project = await createProject();
  const { stdout } = await project.ok('init', '--no-interactive', '--name', 'true', '--description', 'a: "${b}" # c');
  expect(stdout).toContain(`${project.url}/webhook/inbound`);
  await expectSound(project);
  await project.apply();
  await project.post('inbound', { hello: 'world' }, { 'content-type': 'application/json' });
  await expect
    .poll(() => existsSync(join(project.dir, 'notebook.log')) && project.read('notebook.log'))
    .toMatch(/Handle this event.*"world"/s);
  expect(await project.json('init', '--no-interactive')).toMatchObject({ code: 'project-exists' });

  const ajv = new Ajv({ strict: false, validateFormats: false });
  for (const file of filesOf(project).filter((name) => /^(?!tests).*\.yaml$/.test(name))) {
    const pointer = /^# yaml-language-server: \$schema=(.+)/.exec(project.read(file))[1];
    const schema = JSON.parse(project.read(join(dirname(file), pointer)));
    expect(ajv.validate({ ...schema, $id: undefined }, parse(project.read(file))), ajv.errorsText()).toBe(true);
  }
});

test('every connector has a scaffold, and init overwrites nothing', async () => {
  const project = await createProject({ '.gitignore': 'dist\r\n.env', 'taken/routes/example.yaml': 'mine' });
  const before = filesOf(project);
  expect((await project.run('init', '--connectors', 'gitub')).stderr).toContain('Did you mean "github"?');
  expect(await project.json('init', '--dir', 'taken')).toMatchObject({ code: 'file-exists' });
  expect(filesOf(project)).toEqual(before);

  const { variables } = await project.json('init', '--no-interactive', '--connectors', INIT_CONNECTORS.join());
  await expectSound(project);
  const missing = (await project.json('plan')).warnings.map(({ message }) => message.split(' ')[0]).sort();
  expect([variables.sort(), project.read('.env.example').match(/^\w+/gm).sort()]).toEqual([missing, missing]);
  expect(project.read('.gitignore')).toMatch(/^dist\r\n\.env\r\n\.env\.\*\r\n!\.env\.example\r\n\.orgloop\/\r\n/);
});

test('add writes each kind, and lists it in a manifest that needs that, keeping all else there', async () => {
  const yaml = [
    '\ufeff# Ours',
    'connectors:',
    '    - connectors/main.yaml # the first',
    '',
    'transforms: [transforms/main.yaml]  # flow',
    'loggers:',
    '  - ./loggers/*.yaml',
    '',
  ];
  const project = await createProject({
    'orgloop.yaml': yaml.join('\r\n'),
    ...{
      'connectors/main.yaml': 'sources: []\n',
      'transforms/main.yaml': 'transforms: []\n',
      'loggers/main.yaml': 'loggers: []\n',
    },
  });
  const additions = [
    'connector alerts',
    'connector reviewer --type actor',
    'source cc --connector claude-code',
    'actor worker --connector exec --source cc',
    'transform lookup',
    'transform once --type dedup',
    'logger audit',
    'route extra --actor reviewer',
  ];
  for (const words of additions) await project.ok('add', ...words.split(' '));
  await expectSound(project);
  const listed = ['alerts', 'notebook', 'reviewer', 'cc', 'worker'].map((name) => `    - connectors/${name}.yaml`);
  const edited = yaml.toSpliced(3, 0, ...listed).join('\r\n');
  expect(project.read('orgloop.yaml')).toBe(
    edited.replace('main.yaml]', 'main.yaml, transforms/lookup.yaml, transforms/once.yaml]'),
  );

  const before = filesOf(project);
  for (const words of ['route extra', 'route ../up', 'route more --actor nobody', 'actor alerts']) {
    expect((await project.run('add', ...words.split(' '))).code).toBe(1);
  }
  expect(filesOf(project)).toEqual(before);
});

test('the examples plan, and the tour of npm start runs through', async () => {
  const project = await createProject();
  const teams = await project.json('plan', '--config', join(ROOT, 'examples/teams'));
  expect([teams.routes.length, teams.warnings]).toEqual([6, []]);
  const env = { ...project.env, ORGLOOP_STATE_DIR: join(scratchDir(), 'state') };
  const { stdout } = await run(process.execPath, [join(ROOT, 'scripts/tour.mjs')], { env });
  expect(stdout).toMatch(/Checkout is down.*"critical" → \["critical","warning"\].*Prompt: Find.*\n +Page a person/s);
  expect(existsSync(join(env.ORGLOOP_STATE_DIR, 'daemon.json'))).toBe(false);
});
