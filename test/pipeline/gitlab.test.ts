import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { commitAll, git } from '../plan/support';
import { OFFLINE_NPM } from '../support/github-actions';
import { startServer } from '../support/http';
import { createProject, scratchDir, writeFiles } from '../support/project';
import { createCompany } from './company';
import { PROGRAMS } from './programs';

/** It has no stage `test`, and a default that would fail any job of ours. */
const THEIR_PIPELINE = `
stages: [build, verify, ship]
default:
  before_script:
    - test "$CI_JOB_NAME" = unit
  after_script:
    - echo "their cleanup after $CI_JOB_NAME"
unit:
  stage: verify
  script:
    - test ! -e broken
`;

/** Runs the checked-out commit's pipeline with the shell executor. `scoped` has each environment scope's variables. */
function gitlabFor(repository, scoped = {}) {
  const HOME = scratchDir();
  const settings = Object.entries(scoped).flatMap(([scope, variables]) =>
    Object.entries(variables).map(([name, value]) => [name, { values: { [scope]: value } }]),
  );
  writeFiles(HOME, { '.gitlab-ci-local/variables.yml': stringify({ global: Object.fromEntries(settings) }) });
  writeFiles(repository.dir, { '.git/info/exclude': '.gitlab-ci-local\n' });
  git(repository, 'remote', 'add', 'origin', repository.dir);
  git(repository, 'fetch', '--quiet', 'origin');
  git(repository, 'remote', 'set-head', 'origin', 'main');
  // gitlab-ci-local reads the project's name from this remote, which nothing fetches.
  git(repository, 'remote', 'add', 'gcl-origin', 'https://gitlab.invalid/acme/org.git');

  return async (variables, ...args) => {
    const flags = Object.entries(variables).flatMap(([name, value]) => ['--variable', `${name}=${value}`]);
    const program = join(PROGRAMS, 'node_modules/gitlab-ci-local/dist/index.js');
    const { failed, all } = await execa(
      join(PROGRAMS, 'npm-12/node'),
      [
        program,
        '--force-shell-executor',
        '--shell-isolation',
        '--no-artifacts-to-source',
        '--concurrency=1',
        ...flags,
        ...args,
      ],
      {
        cwd: repository.dir,
        env: { PATH: repository.env.PATH, HOME, NO_COLOR: '1', ...OFFLINE_NPM },
        extendEnv: false,
        reject: false,
        all: true,
      },
    );
    const jobs = Object.fromEntries(
      [...all.matchAll(/^ ?(PASS|FAIL) +(\S+)/gm)].map(([, result, job]) => [job, result]),
    );
    return { ok: !failed, jobs, log: all };
  };
}

test('the jobs run inside a pipeline with its own stages and defaults, from a branch to both daemons', async () => {
  const { repository, urls, readTokens, applyTokens, serials, replacing } = await createCompany();
  repository.write({ '.gitlab-ci.yml': THEIR_PIPELINE });
  await repository.ok('init', '--ci', 'gitlab');
  repository.write({ '.gitlab-ci.yml': `include: [{ local: .gitlab/orgloop.yml }]${THEIR_PIPELINE}` });
  commitAll(repository);

  const notes = [];
  const api = await startServer(({ method, url, headers, text }) => {
    if (headers['private-token'] !== 'for-comments') return 401;
    if (url === '/user') return { body: { id: 9 } };
    if (url.includes('source_branch=change')) {
      const sha = git(repository, 'rev-parse', 'change');
      return {
        body: [
          { iid: 3, sha, source_project_id: 8 },
          { iid: 4, sha, source_project_id: 7 },
        ],
      };
    }
    if (!url.startsWith('/projects/7/merge_requests/4/notes')) return 404;
    if (method === 'POST') notes.push({ id: 1, author: { id: 9 }, ...JSON.parse(text) });
    if (method === 'PUT') Object.assign(notes[0], JSON.parse(text));
    return { body: notes };
  });
  const run = gitlabFor(repository, {
    'orgloop*': urls,
    orgloop: applyTokens,
    'orgloop-read': { ...readTokens, ORGLOOP_COMMENT_TOKEN: 'for-comments' },
  });
  const push = (more = {}, ...args) =>
    run({ CI_PIPELINE_SOURCE: 'push', CI_API_V4_URL: api.url, CI_PROJECT_ID: 7, ...more }, ...args);

  const first = await push();
  expect(first.jobs, first.log).toEqual({ unit: 'PASS', 'orgloop-apply': 'PASS' });
  expect(first.log.match(/> their cleanup after \S+/g)).toEqual(['> their cleanup after unit']);
  expect(await serials()).toEqual([1, 1]);

  git(repository, 'switch', '--quiet', '--create', 'change');
  replacing('orgloop.yaml', 'budget: 5/1h', 'budget: 5/hour')();
  commitAll(repository);
  const invalid = await push({}, 'orgloop-plan', 'orgloop-test');
  expect(invalid.jobs, invalid.log).toEqual({ 'orgloop-test': 'FAIL', 'orgloop-plan': 'FAIL' });
  expect(notes, invalid.log).toMatchObject([{ body: expect.stringMatching(/plan: failed.*only in staging/s) }]);

  // Their failing test is in the same pipeline as our jobs, and we add no merge request pipeline to hide it.
  replacing('orgloop.yaml', 'budget: 5/hour', 'budget: 4/1h')();
  repository.write({ broken: '' });
  commitAll(repository);
  const good = await push();
  expect(good, good.log).toMatchObject({
    ok: false,
    jobs: { unit: 'FAIL', 'orgloop-test': 'PASS', 'orgloop-plan': 'PASS' },
  });
  expect(notes).toMatchObject([{ body: expect.stringMatching(/4\/1h.*On the daemon of `prod`/s) }]);
  const asMergeRequest = await push({ CI_PIPELINE_SOURCE: 'merge_request_event', CI_COMMIT_BRANCH: '' }, '--list-csv');
  expect(asMergeRequest).toMatchObject({ ok: true, log: expect.not.stringContaining('orgloop-') });

  git(repository, 'switch', '--quiet', 'main');
  git(repository, 'merge', '--quiet', 'change');
  expect((await push()).jobs).toEqual({ unit: 'FAIL' });
  const drift = await push({ CI_PIPELINE_SOURCE: 'schedule', ORGLOOP_DRIFT: true }, 'orgloop-drift');
  expect(drift).toMatchObject({ ok: false, log: expect.stringContaining('The daemon of staging does not run') });
  git(repository, 'rm', '--quiet', 'broken');
  commitAll(repository);
  expect((await push()).ok).toBe(true);
  expect(await serials()).toEqual([2, 1]);
});

test("in a new pipeline, a fork's merge request is planned by a job that has no token", async () => {
  const repository = await createProject();
  await repository.ok('init', '--no-interactive', '--ci', 'gitlab');
  const base = commitAll(repository);
  await repository.ok('add', 'route', 'more');
  // A fork can make the job run anything, and this stands for that.
  const jobs = repository.read('.gitlab/orgloop.yml');
  repository.write({ '.gitlab/orgloop.yml': jobs.replace('  before_script:\n', '$&    - env | grep ^ORGLOOP_\n') });
  commitAll(repository);
  const run = gitlabFor(repository, {
    orgloop: { ORGLOOP_TOKEN: 'olp_a' },
    'orgloop-read': { ORGLOOP_READ_TOKEN: 'olp_r' },
  });
  const from = (project, ...args) =>
    run(
      {
        CI_PIPELINE_SOURCE: 'merge_request_event',
        CI_COMMIT_BRANCH: '',
        CI_MERGE_REQUEST_IID: 4,
        CI_MERGE_REQUEST_PROJECT_ID: 7,
        CI_MERGE_REQUEST_SOURCE_PROJECT_ID: project,
        CI_MERGE_REQUEST_DIFF_BASE_SHA: base,
      },
      ...args,
    );

  const fork = await from(8);
  expect(fork.jobs, fork.log).toEqual({ 'orgloop-test': 'PASS', 'orgloop-plan-fork': 'FAIL' });
  expect(fork.log).toMatch(/\+ route\.more.*The plan has 1 risk/s);
  expect(fork.log).not.toContain('olp_');
  const own = await from(7, 'orgloop-plan');
  expect(own.log.match(/olp_\w/g)).toEqual(['olp_r']);
});
