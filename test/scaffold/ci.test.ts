import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { commitAll, manifest, route } from '../plan/support';
import { createGithub, OFFLINE_NPM } from '../support/github-actions';
import { BIN, createProject, scratchDir, writeFiles } from '../support/project';

const SOURCE = 'git+https://git.example/o.git#v1';
const wiring = (more = {}) => manifest('${AGENT_URL}', more);

/** Writes `files` into the project as a tarball that npm installs. */
function pack(project, name, files) {
  const dir = scratchDir();
  writeFiles(join(dir, 'package'), files);
  execFileSync('tar', ['-czf', join(project.dir, name), '-C', dir, 'package']);
}

test('init adds each project to the one pipeline, and keeps what was edited there', async () => {
  const project = await createProject({
    'ops/orgloop.yaml': wiring({ environments: { staging: {}, prod: {} } }),
    'ops-prod/orgloop.yaml': wiring(),
  });
  commitAll(project);
  const init = (...args) => project.run('init', '--ci', 'github', '--dir', ...args);
  expect((await init('ops', '--install-from', 'git+https://git.example/o.git')).stderr).toContain('no tag or commit');
  expect((await init('ops', '--install-from', SOURCE)).stdout).toContain(
    'ORGLOOP_TOKEN_OPS_STAGING, ORGLOOP_TOKEN_OPS_PROD',
  );
  const file = '.github/workflows/orgloop.yml';
  project.write({ [file]: project.read(file).replaceAll('ubuntu-latest', 'ours # Near the daemons.') });
  expect((await init('teams/sales')).stdout).toContain(`Updated ${file}`);
  expect((await init('ops')).stdout).not.toContain('Updated');
  expect((await init('ops-prod')).stderr).toContain('ops (prod) and ops-prod would both use ORGLOOP_URL_OPS_PROD');

  expect(project.read(file)).toContain('runs-on: ours # Near the daemons.');
  const { env, jobs } = parse(project.read(file));
  expect(env).toEqual({ ORGLOOP_PACKAGE: SOURCE, ORGLOOP_PROJECTS: 'ops\nteams/sales\n' });
  const tokensOf = (job) => [...new Set(JSON.stringify(jobs[job]).match(/(?<=secrets\.ORGLOOP_)(READ_)?TOKEN\w*/g))];
  expect(tokensOf('apply')).toEqual(['TOKEN_OPS_STAGING', 'TOKEN_OPS_PROD', 'TOKEN_TEAMS_SALES']);
  expect(tokensOf('check')).toEqual(tokensOf('apply').map((name) => `READ_${name}`));
  const comment = project.read('.github/workflows/orgloop-comment.yml');
  expect(JSON.stringify(jobs['check-fork']) + comment).not.toContain('secrets.');
  expect(comment).not.toMatch(/actions\/checkout| run:/);
  // An expression in a command would become part of the shell's program.
  expect(Object.values(jobs).flatMap(({ steps }) => steps.filter(({ run }) => run?.includes('${{')))).toEqual([]);
});

test.each([
  ['unit: { script: x }', 'branch', 'test', 'deploy'],
  [
    '\uFEFFstages: [build, ship, .post]\r\nunit: { script: !reference [.a, b], except: [merge_requests] }',
    'branch',
    'build',
    'ship',
  ],
  [
    'workflow: { rules: [{ if: $CI_PIPELINE_SOURCE == "merge_request_event", when: never }] }',
    'branch',
    'test',
    'deploy',
  ],
  [
    'stages: [a, test, z]\nworkflow: { rules: [{ if: $CI_PIPELINE_SOURCE == "merge_request_event" }] }',
    'merge_request',
    'test',
    'z',
  ],
  ['include: [{ template: Workflows/MergeRequest-Pipelines.gitlab-ci.yml }]', 'merge_request', '.post', '.post'],
])('the GitLab jobs join the pipelines and stages of %j', async (theirs, ...expected) => {
  const project = await createProject({ 'orgloop.yaml': wiring(), '.gitlab-ci.yml': theirs });
  await project.ok('init', '--ci', 'gitlab', '--install-from', SOURCE);
  const jobs = parse(project.read('.gitlab/orgloop.yml'));
  expect([
    jobs['.orgloop'].variables.ORGLOOP_PIPELINES,
    jobs['.orgloop-check'].stage,
    jobs['orgloop-apply'].stage,
  ]).toEqual(expected);
  expect(project.read('.gitlab-ci.yml')).toBe(theirs);
});

test('each project has its own comment, an upgraded module is compared, and text from a change stays text', async () => {
  const project = await createProject({
    '.gitignore': 'node_modules\n',
    'ops/orgloop.yaml': wiring({ modules: [{ name: 'shared', source: 'shared-routes' }] }),
    'ops/package.json': '{}',
    'sales/orgloop.yaml': wiring(),
  });
  const installModule = (version, budget) => {
    const files = {
      'package.json': JSON.stringify({ name: 'shared-routes', version }),
      'module.yaml': { routes: [route('triage', 'agent', { wake: { budget } })] },
    };
    pack(project, `ops/shared-${version}.tgz`, files);
    const args = ['install', '--package-lock-only', '--no-audit', `./shared-${version}.tgz`];
    execFileSync('npm', args, { cwd: join(project.dir, 'ops'), env: { ...project.env, ...OFFLINE_NPM } });
  };
  installModule('1.0.0', '9/1h');
  const launcher = `#!/usr/bin/env node\nrequire(${JSON.stringify(BIN)});\n`;
  pack(project, 'cli.tgz', {
    'package.json': '{"name":"orgloop","version":"1.0.0","bin":"run.js"}',
    'run.js': launcher,
  });
  commitAll(project);
  for (const dir of ['ops', 'sales'])
    await project.ok('init', '--ci', 'github', '--dir', dir, '--install-from', 'cli.tgz');
  commitAll(project);

  const github = createGithub(project);
  const pull = github.openPull();
  const upgrade = await pull.push(() => installModule('2.0.0', '3/1h'));
  expect(upgrade.ok, upgrade.log).toBe(true);
  expect(pull.comments).toMatchObject([{ body: expect.stringMatching(/plan for `ops`.*HEAD\^1.*9\/1h.*3\/1h/s) }]);

  const hostile = '::stop-commands::x ##[error] ``` @everyone';
  const broken = await pull.push(() =>
    project.write({ 'sales/orgloop.yaml': `routes: |\n  ${hostile}\n"\\n${hostile}": 1\n` }),
  );
  expect(broken.ok).toBe(false);
  expect(broken.log).toContain('stop-commands');
  expect(broken.log).not.toMatch(/^\s*::stop|^[^:].*##\[/m);
  expect(pull.comments.map(({ body }) => /^## .*/m.exec(body)[0])).toEqual([
    '## OrgLoop plan for `ops`: 0 to add, 1 to change, 0 to remove',
    '## OrgLoop plan for `sales`: failed',
  ]);
  expect(pull.comments[1].body).toMatch(/^````text\n.*@everyone.*\n````$/ms);

  // A run that could not plan must not leave the earlier plans standing.
  await pull.push(() => rmSync(join(project.dir, 'cli.tgz')));
  expect(pull.comments.map(({ body }) => body.includes('none for the last commit'))).toEqual([true, true]);

  const merged = await github.push();
  expect(merged.ok).toBe(false);
  expect(merged.log).toMatch(/no value for ORGLOOP_URL_OPS, ORGLOOP_TOKEN_OPS\n.*no value for ORGLOOP_URL_SALES/s);
});

test('an empty .git above the project, as a killed Codex leaves in /tmp, is no repository', async () => {
  const above = await createProject({ 'ops/orgloop.yaml': wiring() });
  mkdirSync(join(above.dir, '.git'));
  await above.ok('init', '--ci', 'github', '--dir', 'ops', '--install-from', SOURCE);
  expect(parse(above.read('ops/.github/workflows/orgloop.yml')).env.ORGLOOP_PACKAGE).toBe(SOURCE);
  expect(readdirSync(above.dir)).not.toContain('.github');
});
