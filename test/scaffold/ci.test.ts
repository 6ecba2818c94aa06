import { execFile } from 'node:child_process';
import { readFileSync, symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { commitAll } from '../plan/support';
import { startServer } from '../support/http';
import { BIN, createProject, scratchDir } from '../support/project';

const shell = (script, options) => promisify(execFile)('bash', ['-eo', 'pipefail', '-c', script], options);
const MARKER = '<!-- orgloop-plan -->';

/** A repository with a project in a subfolder, its pipeline, and a last commit that adds a route. */
async function repository(system) {
  const project = await createProject();
  commitAll(project);
  await project.ok('init', '--dir', 'org');
  const spawnInOrg = (...args) => project.spawn(args, { cwd: join(project.dir, 'org') }).done;
  expect((await spawnInOrg('init', '--ci', system, '--install-from', 'git+https://git.example/o.git#v1')).code).toBe(0);
  commitAll(project);
  await spawnInOrg('add', 'route', 'more');
  commitAll(project);
  const temp = scratchDir();
  symlinkSync(BIN, join(temp, 'orgloop'));
  return { project, temp, env: { ...project.env, PATH: `${temp}:${project.env.PATH}` } };
}

test('the GitHub workflows give a fork nothing, write the plan, and keep one comment', async () => {
  const { project, temp, env } = await repository('github');
  const text = (name) => project.read(`.github/workflows/orgloop-${name}.yml`);
  const [plan, comment, apply] = ['plan', 'comment', 'apply'].map((name) => parse(text(name)));
  expect(plan).toMatchObject({ on: 'pull_request', env: { ORGLOOP_PACKAGE: 'git+https://git.example/o.git#v1' } });
  expect(plan.permissions).toEqual({ contents: 'read' });
  expect(text('plan') + text('comment')).not.toContain('secrets.');
  expect(text('comment')).not.toMatch(/actions\/checkout| run:/);

  const cwd = join(project.dir, plan.jobs.plan.defaults.run['working-directory']);
  for (const step of ['Validate', 'Plan', 'Test']) {
    const { run } = plan.jobs.plan.steps.find(({ name }) => name === step);
    await shell(run, { cwd, env: { ...env, RUNNER_TEMP: temp, GITHUB_STEP_SUMMARY: join(temp, 'summary') } });
  }
  const markdown = readFileSync(join(temp, 'summary'), 'utf8');
  expect(markdown).toMatch(/1 to add.*\+ route\.more/s);
  await expect(shell(apply.jobs.apply.steps.at(-1).run, { cwd, env })).rejects.toThrow('ORGLOOP_URL');

  symlinkSync(temp, join(temp, 'orgloop-plan'));
  const comments = [{ id: 1, user: { login: 'someone' }, body: MARKER }];
  const issues = {
    listComments: () => comments,
    createComment: vi.fn(({ body }) => comments.push({ id: 2, user: { login: 'github-actions[bot]' }, body })),
    updateComment: vi.fn(),
  };
  const pulls = {
    list: () => [
      { number: 6, head: { sha: 'other' } },
      { number: 7, head: { sha: 'abc' } },
    ],
  };
  const github = { paginate: (list) => list(), rest: { issues, pulls } };
  const context = { repo: {}, payload: { workflow_run: { head_sha: 'abc', head_repository: { owner: {} } } } };
  const script = new (async () => {}).constructor(
    'github',
    'context',
    'require',
    'process',
    comment.jobs.comment.steps[1].with.script,
  );
  for (const _push of [1, 2])
    await script(github, context, createRequire(import.meta.url), { env: { RUNNER_TEMP: temp } });
  const body = `${MARKER}\n${markdown}`;
  expect([issues.createComment.mock.calls, issues.updateComment.mock.calls]).toEqual([
    [[{ issue_number: 7, body }]],
    [[{ comment_id: 2, body }]],
  ]);
});

test('the GitLab pipeline validates, plans and tests, and keeps one note', async () => {
  const { project, temp, env } = await repository('gitlab');
  const notes = [{ id: 1, author: { id: 5 }, body: MARKER }];
  const api = await startServer((request) => {
    if (request.method === 'POST') notes.push({ id: 2, author: { id: 9 }, ...request.json });
    return { body: request.url === '/user' ? { id: 9 } : notes };
  });
  const pipeline = parse(project.read('.gitlab-ci.yml'));
  const request = { CI_PROJECT_DIR: project.dir, CI_MERGE_REQUEST_DIFF_BASE_SHA: 'HEAD^' };
  for (const command of pipeline['orgloop-plan'].script) {
    await shell(command.replace('/tmp/', `${temp}/`), { cwd: join(project.dir, 'org'), env: { ...env, ...request } });
  }
  expect(project.read('orgloop-tests.xml')).toContain('<testcase');
  const variables = {
    CI_API_V4_URL: api.url,
    CI_MERGE_REQUEST_PROJECT_ID: '3',
    CI_MERGE_REQUEST_IID: '4',
    ORGLOOP_COMMENT_TOKEN: 't',
  };
  const [script] = pipeline['orgloop-comment'].script;
  for (const _push of [1, 2]) await shell(script, { cwd: project.dir, env: { ...env, ...variables } });
  expect(api.requests.filter(({ method }) => method !== 'GET').map(({ method, url }) => `${method} ${url}`)).toEqual([
    'POST /projects/3/merge_requests/4/notes',
    'PUT /projects/3/merge_requests/4/notes/2',
  ]);
  expect(notes[1].body).toContain('+ route.more');
});
