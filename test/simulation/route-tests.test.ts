import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { createProject, ROOT } from '../support/project';

const PROJECT = {
  'orgloop.yaml': `
sources:
  - { id: github, connector: github, config: { repo: acme/app, token: "\${GITHUB_TOKEN}" } }
  - { id: hooks, connector: webhook, config: { secret: "\${HOOK_SECRET}" } }
actors:
  - { id: engineering, connector: webhook, identities: [Our-Bot], config: { url: "\${AGENT_URL}" } }
  - { id: reporter, connector: exec, config: { command: [touch, delivered] } }
transforms:
  - { name: humans, type: package, package: filter, config: { exclude: { provenance.author_type: bot } } }
  - { name: label, type: script, script: label.sh }
  - { name: plugin, type: package, package: ./plugin.mjs }
  - { name: paced, type: package, package: rate-limit, config: { rate: 1/1m, action: defer } }
routes:
  - name: pr-review
    when: { source: github }
    transforms: [{ ref: humans }]
    then: { actor: engineering, config: { channel: "\${CHANNEL}" } }
    wake: { mode: batch, cooldown: 5m }
  - name: labelled
    when: { source: hooks, kinds: [deploy], filter: { payload.team: "\${TEAM}" } }
    transforms: [{ ref: label }, { ref: plugin }]
    then: { actor: engineering }
  - { name: report, when: { source: hooks, kinds: [note] }, then: { actor: reporter }, wake: { mode: digest } }
  - { name: slowly, when: { source: hooks, kinds: [job] }, transforms: [{ ref: paced }], then: { actor: reporter } }
  - { name: flood, when: { source: hooks, kinds: [alert] }, then: { actor: reporter } }
  - name: mail
    when: { source: hooks, kinds: [mail] }
    then: { actor: engineering, config: { inbox: true, session_key: mail } }
`,
  'label.sh':
    '#!/bin/sh\necho "token $API_TOKEN" >&2\nsed -n "s/\\"team\\":/\\"label\\":\\"$TEAM$API_TOKEN\\",&/;/skip/!p"\n',
  'plugin.mjs': `export default () => ({ id: 'plugin', transform: class {
    async init() {} async shutdown() {} async execute(event) { return { ...event, metadata: { seen: true } }; } } });`,
};

test('route tests run scripts and policies on simulated time, with no secrets, and deliver nothing', async () => {
  const project = await createProject({
    ...PROJECT,
    '.env': 'API_TOKEN=from-the-file',
    'tests/deploy.json': '{"team": "core", "id": 12345678901234567890}',
    'tests/more/routes.YML': `\ufeff
env: { TEAM: core }
tests:
  - name: a storm is two wakes
    events: [{ source: github, repeat: 50, every: 1s, payload: { text: "\${not a variable" } }]
    expect:
      - { route: pr-review, wakes: 2, events: 50 }
      - { actor: engineering, at: 5m, events: 49 }
  - name: nothing after the end counts
    until: 4m
    events: [{ source: github, repeat: 2 }]
    expect: [{ route: pr-review, wakes: 1 }]
  - name: own output and loops wake nobody
    events:
      - { source: github, provenance: { author: our-bot } }
      - { source: github, caused_by: pr-review }
      - { source: github, caused_by: report, hops: 11 }
    expect: [{ route: pr-review, wakes: 0 }]
  - name: outside code runs
    events: [{ source: hooks, file: tests/deploy.json, provenance: { platform_event: deploy } }]
    expect:
      - { route: labelled, match: { payload.label: core, payload: { id: 12345678901234567890 }, metadata.seen: true } }
  - name: digests, deferrals, an agent's default budget and inboxes
    events:
      - { source: hooks, provenance: { platform_event: note }, repeat: 3, every: 1h }
      - { run: report, at: 90m }
      - { source: hooks, provenance: { platform_event: job }, repeat: 3 }
      - { source: hooks, provenance: { platform_event: alert }, repeat: 130 }
      - { source: hooks, provenance: { platform_event: mail }, repeat: 3 }
    expect:
      - { route: report, wakes: 1, at: 90m, events: 2 }
      - { route: slowly, wakes: 1, at: 2m }
      - { route: flood, wakes: 10, at: 1h }
      - { route: mail, wakes: 1, events: 3, match: { payload.kind: inbox.notification } }
`.replaceAll('\n', '\r\n'),
  });
  expect((await project.ok('test')).stdout).toContain('5 tests: 5 passed.');
  expect(['delivered', '.orgloop'].filter((name) => existsSync(join(project.dir, name)))).toEqual([]);
});

test('a failure says where it is and what became of each event, as text, JSON and JUnit', async () => {
  const project = await createProject({
    ...PROJECT,
    'tests/routes.yaml': `tests:
  - name: passes
    events: [{ source: github }]
    expect: [{ actor: reporter, wakes: 0 }]
  - name: bots <&> "others"
    events:
      - { source: github, provenance: { author_type: bot }, repeat: 2 }
      - { source: github, payload: { pr: 7 }, at: 1m }
    expect:
      - { route: pr-review, wakes: 3, events: 3 }
      - { route: pr-review, match: { payload: { pr: 8 } } }
  - name: the wrong kind, and no run
    events:
      - { source: hooks, provenance: { platform_event: notes } }
      - { source: hooks, provenance: { platform_event: note } }
    expect: [{ route: report }]
  - name: a missing variable is no pass
    events: [{ source: hooks, provenance: { platform_event: deploy } }]
    expect: [{ route: labelled, wakes: 0 }]
`,
  });
  const [text, junit] = [await project.run('test'), await project.run('test', 'tests', '--format', 'junit')];
  expect([text.code, junit.code]).toEqual([1, 1]);
  await expect(text.all).toMatchFileSnapshot('fixtures/failures.txt');
  await expect(junit.all.replace(/time="[\d.]+"/g, 'time="0"')).toMatchFileSnapshot('fixtures/failures.junit.txt');
  expect(await project.json('test', 'tests/routes.yaml')).toMatchObject({ passed: 1, failed: 3 });
});

test('mistakes in test files are all reported, with their places', async () => {
  const project = await createProject({
    ...PROJECT,
    'tests/a.yaml': `tests:
  - name: names
    start: tomorrow
    events:
      - { source: githb }
      - { source: hooks, file: nowhere.json }
      - { run: flood }
      - { payload: {} }
    expect:
      - { route: pr-reveiw, wakes: 0 }
      - { wakes: 1 }
`,
    'tests/b.yaml':
      'tests:\n  - name: keys\n    events: [{ source: github, at: soon }]\n    expect: [{ route: mail, wake: 1 }]\n',
    'tests/c.yaml': 'tests:\n  - name: [\n',
  });
  const { diagnostics } = await project.json('test');
  const lines = diagnostics.map(({ range, summary, help = '' }) =>
    `${range.file}:${range.line} ${summary} ${help}`.trim(),
  );
  await expect(lines.join('\n')).toMatchFileSnapshot('fixtures/mistakes.txt');
});

test('one event really goes through the pipeline, from a file or from --generate', async () => {
  const event = {
    id: 'evt_mine',
    source: 'hooks',
    provenance: { platform_event: 'deploy' },
    payload: { team: 'core' },
  };
  const project = await createProject({
    ...PROJECT,
    '.env': 'TEAM=core\nAPI_TOKEN=very-secret-value',
    'event.json': JSON.stringify(event),
    'skipped.json': JSON.stringify({ ...event, payload: { team: 'core', skip: true } }),
  });
  expect(await project.json('test', 'event.json', '--dry-run')).toMatchObject({
    event: { id: 'evt_mine', trace_id: expect.stringMatching(/^trc_/) },
    matched_routes: 1,
    results: [
      { step: 'route:labelled', status: 'matched' },
      { step: 'transform:label', status: 'pass' },
      { step: 'transform:plugin', status: 'pass' },
      { step: 'deliver:engineering', status: 'dry_run' },
    ],
  });
  const skipped = (await project.ok('test', 'skipped.json')).stdout;
  expect(skipped).toContain('labelled: dropped (label: label.sh printed nothing: token ${API_TOKEN})');
  expect(skipped).toContain('report: no match (when.kinds: provenance.platform_event is "deploy", wanted "note")');

  const input = (await project.ok('test', '--generate', 'github')).stdout;
  expect((await project.spawn(['test', '-'], { input }).done).stdout).toContain('✓ pr-review: wakes engineering');
  for (const name of ['linear', 'claude-code'])
    expect(await project.json('test', '--generate', name)).toMatchObject({ source: name });
  expect((await project.run('test', '--generate', 'githib')).stderr).toContain('Did you mean "github"?');
});

// A module's tests run with the project that calls it.
const shipped = globSync('{examples,templates}/**/tests/*.{yaml,yml}', { cwd: ROOT }).map((file) =>
  dirname(dirname(file)).replace(/\/modules\/.*/, ''),
);
test.each([...new Set(shipped)])('the route tests of %s pass', async (folder) => {
  const project = await createProject();
  expect((await project.ok('test', '--config', join(ROOT, folder))).stdout).toMatch(/\d+ passed/);
});

test('the examples in the manual pass', async () => {
  const blocks = [...readFileSync(join(ROOT, 'docs/testing.md'), 'utf8').matchAll(/```yaml\n# (\S+)\n(.*?)```/gs)];
  const project = await createProject(Object.fromEntries(blocks.map(([, name, text]) => [name, text])));
  expect((await project.ok('test')).stdout).toMatch(/\d+ passed/);
});

test('a test that only counts wakes is told which limit delayed them, and until when', async () => {
  const route = (name, wake, delivery) => ({ name, when: { source: 'in' }, then: { actor: 'agent', delivery }, wake });
  const events = [{ source: 'in', repeat: 3 }];
  const project = await createProject({
    'orgloop.yaml': {
      sources: [{ id: 'in', connector: 'webhook' }],
      actors: [{ id: 'agent', connector: 'webhook', config: { url: '${AGENT_URL}' } }],
      routes: [
        route('paced', undefined, { max_rate: '1/1h' }),
        route('thrifty', { budget: '2/1d' }),
        route('batched', { mode: 'batch', cooldown: '5m', budget: '9/1h' }),
      ],
    },
    'tests/limits.yaml': {
      tests: [
        { name: 'counts', events, expect: [{ route: 'paced', wakes: 3 }] },
        { name: 'times', events, expect: [{ actor: 'agent', at: '2h', wakes: 1 }] },
        { name: 'ends', events, until: '10m', expect: [{ route: 'paced', wakes: 3 }] },
      ],
    },
  });
  const [counts, times, ends] = (await project.json('test')).tests;
  expect(counts.delays.toSorted((a, b) => a.last_wake_ms - b.last_wake_ms)).toEqual([
    { route: 'paced', reason_codes: ['rate'], last_wake_ms: 2 * 3_600_000 },
    { route: 'thrifty', reason_codes: ['budget'], last_wake_ms: 24 * 3_600_000 },
  ]);
  expect(times).toMatchObject({ delays: [], failures: [] });
  expect(ends.failures).toMatchObject([{ found: { wakes: 1 } }]);
  expect((await project.run('test')).stdout).toContain('paced waited for its max_rate, and its last wake came at 2h');
});

test('an event that ends a key is not shown as dropped, unless it gives no key', async () => {
  const closed = (payload) => JSON.stringify({ source: 'in', provenance: { platform_event: 'closed' }, payload });
  const project = await createProject({
    'orgloop.yaml': `
sources: [{ id: in, connector: webhook }]
actors: [{ id: worker, connector: exec, config: { command: [cat] } }]
routes:
  - name: work
    when: { source: in, kinds: [comment] }
    then: { actor: worker }
    wake: { key: "{{payload.n}}", until: { kinds: [closed] } }
`,
    'closed.json': closed({ n: 7 }),
    'keyless.json': closed({}),
  });
  expect((await project.ok('test', 'closed.json')).stdout).toContain('✓ work: ends its key (it matches wake.until');
  expect((await project.ok('test', 'keyless.json')).stdout).toContain('✗ work: dropped (it matches wake.until, but');
});
