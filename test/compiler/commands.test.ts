import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProject, writeFiles } from '../support/project';
import { aRoute, ENDS } from './support';

async function fromFixture(name, variables = {}) {
  const project = await createProject({}, variables);
  cpSync(join(import.meta.dirname, 'fixtures', name), project.dir, { recursive: true });
  return project;
}

test('a project in one file validates and plans with no variable set', async () => {
  const project = await fromFixture('one-file');
  expect((await project.ok('validate')).stdout).toMatchInlineSnapshot(`
    "Loop: sessions → judge "done" → maintainer → sessions
      Bounded by: judge "done" ignores its own output, if the wake's id comes back; budget 120/1h on judge "done"

    Not set here, and needed to apply: GATEWAY_TOKEN, GITHUB_REPO, GITHUB_TOKEN. See "orgloop env".

    The project is valid: 2 sources, 1 actor, 2 routes, 2 transforms, 1 logger.
    "
  `);
  expect(await project.json('validate')).toMatchObject({
    ...{ errors: 0, warnings: 0, graphWarnings: [], results: [{ file: 'orgloop.yaml', valid: true, errors: [] }] },
    envWarnings: ['GATEWAY_TOKEN', 'GITHUB_REPO', 'GITHUB_TOKEN'].map((name) => ({ name, source: 'orgloop.yaml' })),
  });
  expect((await project.json('plan')).summary).toMatchObject({ add: 8 });
});

test.each(['shape', 'references', 'values', 'files'])('validate, plan and apply refuse %s alike', async (name) => {
  const project = await fromFixture(`invalid/${name}`);
  const expected = project.read('expected.txt');
  const results = await Promise.all(
    [['validate'], ['plan'], ['apply', '--auto-approve']].map((args) => project.run(...args)),
  );
  expect(results.map(({ code }) => code)).toEqual([2, 1, 1]);
  for (const { all } of results) expect(all).toContain(expected);
  expect(project.daemon()).toBeUndefined();
});

test('errors come as JSON, and as annotations that start at the root of the checkout', async () => {
  const routes = [aRoute('r', { then: { actor: 'a%\n::error::b' } })];
  const project = await createProject({ 'ops, too/orgloop.yaml': { ...ENDS, routes } });
  execFileSync('git', ['init', '-q', project.dir]);
  const { code, stdout } = await project.run('validate', '-c', 'ops, too', '--format', 'github');
  expect([code, ...stdout.trimEnd().split('\n')]).toEqual([
    2,
    expect.stringMatching(
      /^::error file=ops%2C too\/orgloop.yaml,line=\d+,col=14,title=unknown-actor::No actor is named "a%25%0A::error::b"%0ADeclare/,
    ),
    'The project is not valid: 1 error.',
  ]);
  expect(await project.json('routes', '-c', 'ops, too')).toMatchObject({
    code: 'invalid-project',
    diagnostics: [{ code: 'unknown-actor', address: 'route.r', range: { file: 'orgloop.yaml', column: 14 } }],
  });
});

test('routes shows the topology as a table, as JSON and drawn', async () => {
  const project = await fromFixture('one-file');
  expect((await project.ok('routes')).stdout.replace(/^[^:]+/, 'NAME')).toMatchInlineSnapshot(`
    "NAME: 2 routes, 2 sources, 1 actor

    ROUTE           SOURCE    WHEN                                                       TRANSFORMS         ACTOR       PROMPT
    answer-reviews  code      resource.changed                                           people-only        maintainer  sops/answer.md
                              provenance.platform_event = pull_request.review_submitted  injection-scanner
                                or pull_request_review_comment
    judge "done"    sessions  actor.stopped                                                                 maintainer

    Loop: sessions → judge "done" → maintainer → sessions
      Bounded by: judge "done" ignores its own output, if the wake's id comes back; budget 120/1h on judge "done"
    "
  `);
  expect((await project.ok('routes', '--format', 'mermaid')).stdout).toMatchInlineSnapshot(`
    "flowchart LR
      s0(["code"])
      s1(["sessions"])
      a0["maintainer"]
      s0 -->|"answer-reviews"| a0
      s1 -->|"judge #34;done#34;"| a0
      a0 -.->|loop| s1
    "
  `);
  expect(
    (await project.ok('routes', '--format', 'dot', '--source', 'sessions')).stdout.replace(/^.*/, ''),
  ).toMatchInlineSnapshot(`
    "
      rankdir=LR;
      s0 [label="sessions", shape=ellipse];
      a0 [label="maintainer", shape=box];
      s0 -> a0 [label="judge \\"done\\""];
      a0 -> s0 [label=loop, style=dashed];
    }
    "
  `);
  expect(await project.json('routes', '--source', 'code')).toMatchObject({
    ...{ sources: ['code'], actors: ['maintainer'], cycles: [], warnings: [] },
    edges: [
      {
        route: 'answer-reviews',
        source: 'code',
        events: ['resource.changed'],
        transforms: ['people-only', 'injection-scanner'],
      },
    ],
  });
  expect(await project.run('routes', '--actor', 'maintaner')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Did you mean "maintainer"?'),
  });
});

test('env tells where each variable is used and comes from, and never its value', async () => {
  const project = await fromFixture('one-file', { GITHUB_REPO: 'MARKER/repo' });
  project.write({
    '.env': '\ufeff# mine\r\nexport GATEWAY_TOKEN="MARKER" # why\r\n',
    '.env.example': 'GITHUB_REPO=acme/widgets',
  });
  expect((await project.ok('env')).stdout).toMatchInlineSnapshot(`
    "VARIABLE       VALUE FROM   USED IN          FOR
    AGENT          default      orgloop.yaml:18
    GATEWAY_TOKEN  .env         orgloop.yaml:19  The value of hooks.token in the gateway's config, which is not the gateway'…
    GITHUB_REPO    environment  orgloop.yaml:5   The GitHub repository, as owner/name
    GITHUB_TOKEN   missing      orgloop.yaml:6   A GitHub token that can read the repository's pull requests, issues and act…

    GITHUB_TOKEN: A GitHub token that can read the repository's pull requests, issues and actions: https://github.com/settings/tokens

    1 of 4 variables missing.
    "
  `);
  expect((await project.run('env', 'check')).code).toBe(1);
  expect((await project.spawn(['env', 'check'], { env: { GITHUB_TOKEN: 'x' } }).done).code).toBe(0);
  const { variables, ...counts } = await project.json('env');
  expect(counts).toEqual({ set: 3, missing: 1 });
  expect(variables.GITHUB_TOKEN).toMatchObject({
    set: false,
    source: 'orgloop.yaml',
    secret: true,
    help_url: expect.any(String),
  });
  expect(JSON.stringify(variables)).not.toContain('MARKER');

  await project.ok('env', 'example');
  const example = project.read('.env.example');
  expect(example.match(/^(# )?\w+=.*/gm)).toEqual([
    'GITHUB_REPO=acme/widgets',
    '# AGENT=',
    'GATEWAY_TOKEN=',
    'GITHUB_TOKEN=',
  ]);
  await project.ok('env', 'example');
  expect(project.read('.env.example')).toBe(example);
});

test("env compares this shell's values with the daemon's", async () => {
  const headers = { 'X-A': '${KEPT}', 'X-B': '${EDITED}', 'X-C': '${SHADOWED}' };
  const actors = [{ id: 'out', connector: 'webhook', config: { url: 'https://agent.example/', headers } }];
  const project = await createProject({ '.env': 'KEPT=1\nEDITED=1\nSHADOWED=1\n' });
  await project.apply({ 'orgloop.yaml': { ...ENDS, actors, routes: [aRoute('r')] } });
  project.write({ '.env': 'KEPT=1\nEDITED=2\nSHADOWED=1\n' });
  const { stdout } = await project.spawn(['env', '--json'], { env: { SHADOWED: '2' } }).done;
  expect(JSON.parse(stdout).variables).toMatchObject({
    KEPT: { from: '.env', daemon: 'same' },
    EDITED: { from: '.env', daemon: 'stale' },
    SHADOWED: { from: 'environment', daemon: 'different' },
  });
});

test("the user's own defaults lie beneath the project's", async () => {
  const project = await fromFixture('one-file');
  project.write({
    'orgloop.yaml': `${project.read('orgloop.yaml').replace(/ +poll:\n.*\n/, '')}defaults: { max_hops: 3 }\n`,
  });
  writeFiles(project.home, { '.orgloop/config.yaml': 'defaults: { poll_interval: 7m, max_hops: 4, nonsense: 1 }\n' });
  await project.ok('plan', '--out', 'saved.json');
  const saved = readFileSync(join(project.dir, 'saved.json'), 'utf8').replace(/\s/g, '');
  expect(saved).toContain('"interval":"7m"');
  expect(saved).toContain('"max_hops":3');
  expect(await project.json('validate')).toMatchObject({ errors: 0, warnings: 1 });
});
