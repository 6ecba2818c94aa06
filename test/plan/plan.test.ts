import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { startServer } from '../support/http';
import { createProject, ROOT } from '../support/project';
import { changesOf, manifest, route, webhookActor } from './support';

const SECRET = '>a: "b" #c\\C$&';

function richProject(url) {
  return {
    sources: [{ id: 'inbound', connector: 'webhook' }],
    actors: [
      webhookActor('agent', url, { auth: { type: 'bearer', token: '${TOKEN}' } }),
      webhookActor('other', url, { secret: 'written-in-the-yaml' }),
    ],
    transforms: [
      { name: 'once', type: 'package', package: 'dedup', config: { key: ['payload.id'], window: '1h' } },
      { name: 'lookup', type: 'script', script: './lookup.sh' },
    ],
    routes: [
      route('reviews', 'agent', {
        when: { source: 'inbound', filter: { 'payload.team': 'a' } },
        transforms: [{ ref: 'once' }, { ref: 'lookup' }],
        with: { prompt_file: './review.md' },
      }),
      route('rest', 'other', { transforms: [{ ref: 'once', config: { window: '2h' } }] }),
    ],
  };
}

test('each edit shows on exactly the node that changed, and no secret is shown or saved', async () => {
  const { url } = await startServer();
  const files = () => ({
    'orgloop.yaml': richProject(url),
    'review.md': 'Read it.\nTest it.\n',
    'lookup.sh': '#!/bin/sh\ncat\n',
    '.env': `TOKEN='${SECRET}'\n`,
  });
  const project = await createProject(files());
  expect((await project.run('plan', '--detailed-exitcode')).code).toBe(2);
  await project.apply();
  expect(await project.run('plan', '--detailed-exitcode')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('No changes.'),
  });

  const edits = [
    [
      'route.reviews',
      'when.filter.payload.team: "a" → "b"',
      (_, yaml) => Object.assign(yaml.routes[0].when.filter, { 'payload.team': 'b' }),
    ],
    [
      'route.reviews',
      'transforms: ["once","lookup"] → ["lookup","once"]',
      (_, yaml) => yaml.routes[0].transforms.reverse(),
    ],
    [
      'transform.once',
      'config.window: "1h" → "5m"\n    Used by 2 routes',
      (_, yaml) => Object.assign(yaml.transforms[0].config, { window: '300s' }),
    ],
    [
      'route.rest',
      'transforms.once.config.window: "2h" → "3h"',
      (_, yaml) => Object.assign(yaml.routes[1].transforms[0].config, { window: '3h' }),
    ],
    ['actor.agent', `→ "${url}/v2"`, (_, yaml) => Object.assign(yaml.actors[0].config, { url: `${url}/v2` })],
    [
      'route.reviews',
      '│ - Test it.\n      │ + Ship it.',
      (all) => Object.assign(all, { 'review.md': 'Read it.\nShip it.\n' }),
    ],
    ['transform.lookup', '│ + exit 78', (all) => Object.assign(all, { 'lookup.sh': '#!/bin/sh\nexit 78\n' })],
    [
      'actor.agent',
      'config.auth.token: TOKEN (value changed)',
      (all) => Object.assign(all, { '.env': 'TOKEN=the-next-token\n' }),
    ],
    [
      'actor.other',
      'config.secret: (sensitive) (value changed)',
      (_, yaml) => Object.assign(yaml.actors[1].config, { secret: 'rewritten-in-the-yaml' }),
    ],
  ];
  for (const [address, shown, edit] of edits) {
    const edited = files();
    edit(edited, edited['orgloop.yaml']);
    project.write(edited);
    const { stdout } = await project.ok('plan', '--out', 'change.plan');
    const plan = await project.json('show', 'change.plan');
    expect(stdout).toContain(shown);
    expect([Object.keys(changesOf(plan)), plan.summary]).toEqual([[address], { add: 0, change: 1, remove: 0 }]);
    const everything = stdout + JSON.stringify(plan) + project.read('change.plan');
    expect(everything).not.toMatch(/#c\\|the-next-token|written-in-the-yaml/);
  }

  // The saved plan lacks the new literal, which the checkout supplies.
  await project.ok('apply', 'change.plan');
  expect((await project.run('plan', '--detailed-exitcode')).code).toBe(0);
  const state = join(project.dir, '.orgloop');
  for (const file of readdirSync(state, { withFileTypes: true }).filter((entry) => entry.isFile())) {
    expect(readFileSync(join(state, file.name), 'latin1')).not.toContain(SECRET);
  }

  project.write({ 'orgloop.yaml': { ...richProject(url), defaults: { max_hops: 3 } } });
  expect((await project.ok('plan')).stdout).toContain('~ settings\n    ~ max_hops: 10 (the default) → 3');
});

test('reformatting never makes a diff, also with the daemon stopped or a copy of its state', async () => {
  const { url } = await startServer();
  const { routes, ...rest } = richProject(url);
  const files = { 'review.md': 'Read it.\n', 'lookup.sh': '#!/bin/sh\ncat\n', '.env': 'TOKEN=token\n' };
  const project = await createProject({ ...files, 'orgloop.yaml': { ...rest, routes } });
  await project.apply();
  await project.ok('stop');
  project.write({ 'copy.json': project.read('.orgloop/state.json') });
  expect((await project.ok('plan')).stdout).toContain('The daemon is stopped. Compared with revision 1');

  const looks = fc.record({
    ...{ split: fc.nat(2), crlf: fc.boolean(), sortMapEntries: fc.boolean(), fromCopy: fc.boolean() },
    hour: fc.constantFrom('1h', '60m', '3600s'),
    collectionStyle: fc.constantFrom('block', 'flow'),
    defaultStringType: fc.constantFrom('PLAIN', 'QUOTE_DOUBLE', 'QUOTE_SINGLE'),
  });
  const unchanged = async ({ split, crlf, hour, fromCopy, ...style }) => {
    const text = (value) =>
      `# \${NOT_A_VARIABLE}\n${stringify(value, style)}`.replace('1h', hour).replaceAll('\n', crlf ? '\r\n' : '\n');
    project.write({
      'orgloop.yaml': text({ routes: routes.slice(split).reverse(), ...rest }),
      'routes/moved.yml': text({ routes: routes.slice(0, split) }),
    });
    const { stdout } = await project.ok('plan', '--detailed-exitcode', ...(fromCopy ? ['--state', 'copy.json'] : []));
    expect(stdout).not.toContain('NOT_A_VARIABLE');
  };
  await fc.assert(fc.asyncProperty(looks, unchanged), { numRuns: 10 });
});

test('after an apply the plan is empty, wherever variables stand and whichever are set', async () => {
  const { url } = await startServer();
  const project = await createProject();
  const value = fc.constantFrom('plain', '${A}', '${B:-default}', '$${A}', '${A}-${B:-}', '1e3', 'null');
  const state = fc.record({
    values: fc.array(value, { minLength: 7, maxLength: 7 }),
    variables: fc.constantFrom('A=1', 'A=2\nB=3', 'A=2\nB='),
    names: fc.subarray(['x', 'y', 'z']),
    id: fc.constantFrom('1', '1.50', '9007199254740993', '-0'),
  });
  const settles = async ({ values, variables, names, id }) => {
    const [description, label, header, wanted, set, override, about] = values;
    const yaml = manifest(url, {
      metadata: { description: about },
      actors: [{ ...webhookActor('agent', url, { headers: { 'x-a': header } }), description, labels: { label } }],
      transforms: [{ name: 'tag', type: 'package', package: 'enrich', config: { set: { 'metadata.a': set } } }],
      routes: names.map((name) =>
        route(name, 'agent', {
          when: { source: 'inbound', filter: { 'payload.a': wanted, 'payload.id': 'THE_ID' } },
          transforms: [{ ref: 'tag', config: { set: { 'metadata.b': override } } }],
        }),
      ),
    });
    await project.apply({ 'orgloop.yaml': stringify(yaml).replaceAll('THE_ID', id), '.env': variables });
    await project.ok('plan', '--detailed-exitcode');
    if (names.length !== 1) return;
    await project.ok('stop');
    await project.ok('plan', '--detailed-exitcode');
  };
  await fc.assert(fc.asyncProperty(state, settles), { numRuns: 15, endOnFailure: true });
});

test('the plan says what becomes of queued and waiting work, and the daemon does that', async () => {
  const [down, up] = [await startServer(() => 503), await startServer()];
  const digest = { wake: { mode: 'digest' } };
  const actors = [webhookActor('agent', down.url), webhookActor('spare', up.url)];
  const routes = [
    route('gone'),
    route('redirected'),
    route('old-name', 'spare', digest),
    route('digest', 'spare', digest),
  ];
  const project = await createProject({ 'orgloop.yaml': manifest('', { actors, routes }) });
  await project.apply();
  for (const id of [1, 2]) await project.post('inbound', { id });

  const next = [route('redirected', 'spare'), route('new-name', 'spare', digest), route('digest', 'spare')];
  project.write({ 'orgloop.yaml': manifest('', { actors, routes: next }) });
  await expect
    .poll(async () => (await project.ok('plan')).stdout)
    .toContain('2 waiting events will become dead letters');
  expect((await project.ok('plan')).stdout).toContain('- { from: route.old-name, to: route.new-name }');

  project.write({
    'orgloop.yaml': manifest('', { actors, routes: next, moved: [{ from: 'route.old-name', to: 'route.new-name' }] }),
  });
  const effects = async () =>
    Object.values(changesOf(await project.json('plan'))).map(({ address, action, effects }) => [
      address,
      action,
      ...effects.map(({ message }) => message),
    ]);
  const expected = [
    ['route.digest', 'change', '2 waiting events will be due at once'],
    ['route.gone', 'remove', '2 queued wakes will become dead letters'],
    ['route.new-name', 'move', 'Its queue, timers and dedup memory move with it'],
    ['route.redirected', 'change', '2 queued wakes will go to actor.spare instead'],
  ];
  expect(await effects()).toEqual(expected);
  expect(await project.run('plan', '--fail-on', 'dead-letters')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('1 risk'),
  });
  await project.ok('stop');
  expect(await effects()).toEqual(expected);

  await project.apply();
  await expect.poll(() => up.accepted().length).toBe(4);
  project.write({ 'orgloop.yaml': manifest('', { actors, routes: [next[0], route('new-name', 'spare'), next[2]] }) });
  expect(await effects()).toEqual([['route.new-name', 'change', '2 waiting events will be due at once']]);
});

test('what is said of one waiting event is in the singular', async () => {
  const { url } = await startServer();
  const waking = (wake) =>
    manifest('', {
      actors: [{ id: 'spare', connector: 'webhook', config: { url } }],
      routes: [route('r', 'spare', { wake })],
    });
  const project = await createProject({ 'orgloop.yaml': waking({ mode: 'digest' }) });
  await project.apply();
  await project.post('inbound', {});
  project.write({ 'orgloop.yaml': waking({ mode: 'batch' }) });
  await expect.poll(async () => (await project.ok('plan')).stdout).toContain('1 waiting event will keep its group');
});

test('plan and apply refuse alike a mistake, and the removal of a protected node', async () => {
  const { url } = await startServer();
  const kept = route('kept', 'agent', { prevent_destroy: true });
  const project = await createProject({ 'orgloop.yaml': manifest(url, { routes: [route('all'), kept] }) });
  await project.apply();
  const commands = [
    ['plan', '--detailed-exitcode'],
    ['apply', '--auto-approve'],
    ['start', '--force'],
  ];
  project.write({ 'orgloop.yaml': manifest(url) });
  for (const command of commands) {
    expect(await project.run(...command)).toMatchObject({
      code: 1,
      all: expect.stringContaining('prevent_destroy: route.kept'),
    });
  }

  const mistakes = [
    '- { name: a, when: { source: inbound }, then: { actor: agent }, descripton: misspelt }',
    '- { name: b, when: { source: inbound }, then: { actor: agent }, filter: { misplaced: 1 } }',
    '- { name: c, when: { source: inbound }, then: { actor: agnet } }',
    '- { name: c, when: { source: inbound }, then: { actor: agent } }',
    '- { name: d, when: { source: inbound }, then: { actor: agent }, with: { prompt_file: none.md } }',
    'transforms:',
    '- { name: t, type: package, package: dedup, config: { window: 5 minutes } }',
    '- { name: u, type: package, package: filter, config: { match: { payload.a: "/(/" } } }',
    '- { name: v, type: package, package: filter, config: { jq: ".a |" } }',
  ];
  project.write({ 'routes/bad.yaml': ['routes:', ...mistakes].join('\n') });
  for (const command of [['validate'], ...commands]) {
    const { code, all } = await project.run(...command);
    const lines = [...all.matchAll(/^Error: .*\n +routes\/bad\.yaml:(\d+)/gm)].map(([, line]) => Number(line));
    expect([code, lines]).toEqual([command[0] === 'validate' ? 2 : 1, [2, 3, 4, 5, 6, 8, 9, 10]]);
  }
  expect((await project.json('history')).revisions).toHaveLength(1);
});

test('a project in one file, with services that need tokens, plans with no variable set', async () => {
  const project = await createProject();
  const { summary, warnings } = await project.json('plan', '-c', join(ROOT, 'test/compiler/fixtures/one-file'));
  expect(summary.add).toBeGreaterThan(5);
  expect(warnings).toContainEqual(expect.objectContaining({ message: 'GITHUB_TOKEN is not set' }));
});

test('a new password in a URL that is one variable keeps the cursor, and another repository does not', async () => {
  const host = await startServer(() => ({ status: 404 }));
  const env = (password, path) => ({ '.env': `REPO=${host.url.replace('//', `//bot:${password}@`)}/${path}\n` });
  const sources = [{ id: 'inbound', connector: 'git', config: { repo: '${REPO}' } }];
  const project = await createProject({ 'orgloop.yaml': manifest(host.url, { sources }), ...env('first', 'a.git') });
  await project.apply();
  await project.ok('stop');
  // With state.json alone, the plan tells of any cursor that there may be.
  rmSync(join(project.dir, '.orgloop/orgloop.db'));
  const effects = async (files) => {
    project.write(files);
    return changesOf(await project.json('plan'))['source.inbound'].effects.map(({ message }) => message);
  };
  expect(await effects(env('second', 'a.git'))).toEqual(['Its cursor is kept']);
  expect(await effects(env('second', 'b.git'))).toEqual(['Its cursor starts afresh, because its repo changes']);
});
