import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { createProject } from '../support/project';

const MODULE = `
inputs:
  channel: { type: string }
  token: { type: string, x-secret: true, default: "\${TOKEN}" }
sources:
  - { id: in, connector: webhook }
routes:
  - name: work
    when: { source: in, filter: { payload.channel: "\${inputs.channel}" } }
    then: { actor: agent }
    with: { prompt_file: [../../common.md, own.md] }
`;

const manifest = (name = 'team', keys = ['web', 'api']) => `
actors:
  - { id: agent, connector: exec, config: { command: [cat] } }
modules:
  - { name: ${name}, source: ./modules/team, for_each: { ${keys[0]}: { channel: one }, ${keys[1]}: { channel: two } } }
`;

async function createTeams() {
  const project = await createProject({
    'orgloop.yaml': manifest(),
    'common.md': '---\nowner: platform\n---\nBe brief.\n',
    'modules/team/module.yaml': MODULE,
    'modules/team/own.md': '---\nowner: team\n---\nReport to ${inputs.channel}, not $${inputs.channel} or ${HOME}.\n',
  });
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], { cwd: project.dir });
  git('init', '-q');
  git('add', '.');
  git('commit', '-qm', 'First');
  return project;
}

test("a module's prompts are joined and get its inputs, and its tests run for each instance", async () => {
  const project = await createTeams();
  const { stdout } = await project.ok('inspect', 'route.team.api.work');
  expect(stdout).toMatch(/Be brief\.\n\s*\n\s*Report to two, not \$\{inputs\.channel\} or \$\{HOME\}\./);
  expect(stdout).not.toContain('owner: team');

  project.write({
    'modules/team/tests/work.yaml': `tests:
  - { name: own, events: [{ source: in, payload: { channel: "\${inputs.channel}" } }], expect: [{ route: work, actor: agent }] }
  - { name: fixed, events: [{ source: in, payload: { channel: one } }], expect: [{ route: work }] }
`,
  });
  const { tests } = await project.json('test');
  expect(tests.map(({ instance, name, failures }) => [instance, name, failures.length])).toEqual([
    ['team.web', 'own', 0],
    ['team.web', 'fixed', 0],
    ['team.api', 'own', 0],
    ['team.api', 'fixed', 1],
  ]);

  project.write({ 'modules/team/own.md': 'Use ${inputs.token}.' });
  expect((await project.json('validate')).diagnostics).toMatchObject([{ code: 'secret-in-prompt' }]);

  // A file that git does not hold is withheld wherever it stands in the list.
  project.write({
    'modules/team/module.yaml': MODULE.replace('own.md', 'token.txt'),
    'modules/team/token.txt': 'hunter2',
  });
  const plan = await project.ok('plan', '--base', 'HEAD');
  expect(plan.stdout).toContain('modules/team/token.txt is not shown');
  expect(plan.stdout).not.toContain('hunter2');
});

test('a suggested move is one entry for a module, and works when pasted into the file that it names', async () => {
  const project = await createTeams();
  const original = { 'orgloop.yaml': manifest(), 'modules/team/module.yaml': MODULE };
  const renamedRoute = { 'modules/team/module.yaml': MODULE.replace('name: work', 'name: job') };
  const cases = [
    [renamedRoute, 'modules/team/module.yaml', 'route.work', 'route.job', 2],
    [{ 'orgloop.yaml': manifest('crew') }, 'orgloop.yaml', 'module.team', 'module.crew', 4],
    [{ 'orgloop.yaml': manifest('team', ['web', 'rest']) }, 'orgloop.yaml', 'module.team.api', 'module.team.rest', 2],
  ];
  for (const [edit, file, from, to, move] of cases) {
    project.write({ ...original, ...edit });
    const { stdout } = await project.ok('plan', '--base', 'HEAD');
    const entry = `moved:\n  - { from: ${from}, to: ${to} }\n`;
    expect(stdout).toContain(`# In ${file}\n${entry}\n`);
    project.write({ [file]: project.read(file) + entry });
    expect((await project.json('plan', '--base', 'HEAD')).summary).toEqual({ add: 0, change: 0, remove: 0, move });
  }

  const fullNames = 'moved: [{ from: route.team.web.work, to: route.team.web.job }]\n';
  project.write({ ...original, 'modules/team/module.yaml': renamedRoute['modules/team/module.yaml'] + fullNames });
  expect((await project.run('validate')).stdout).toContain('takes the names that the module itself uses');
});

test('required_version is the one mistake shown by a version that it rules out', async () => {
  const project = await createProject({ 'orgloop.yaml': 'required_version: ">=999"\nfuture_key: 1\n' });
  expect((await project.json('validate')).diagnostics).toMatchObject([{ code: 'wrong-version' }]);
  project.write({ 'orgloop.yaml': 'required_version: ">=1.0 <999"\n' });
  await project.ok('validate');
});
