import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { sortKeys } from '../../src/base/json';
import { filesOf, patchGraph } from '../../src/graph/graph';
import { diffGraphs } from '../../src/plan/diff';
import { makePlan } from '../../src/plan/make-plan';

const facts = {
  isAgent: ({ plugin }) => plugin === 'exec',
  intake: ({ plugin, config }) =>
    plugin === 'github' ? { poll: 'interval' } : { push: config.secret ? 'signed' : 'unsigned' },
  cursorKeys: () => ['repo'],
  secrets: () => ['TOKEN'],
  timeout: () => '30s',
  isGuard: () => false,
  remembers: () => false,
  risks: () => [],
  cycles: () => [],
};
const TEXTS = { a: 'one\ntwo\n', b: 'one\nthree\n' };
function graphOf(...specs) {
  const nodes = Object.fromEntries(specs.map((spec) => [`${spec.kind}.${spec.name}`, spec]));
  return { settings: {}, nodes, files: filesOf(Object.values(nodes), TEXTS) };
}
const planOf = (before, after, { moved = [], revalued = [], backlog = undefined } = {}) =>
  makePlan(diffGraphs(before, after, moved, new Set(revalued)), {
    ...{ baseline: { kind: 'daemon', lineage: 'l', serial: 1 }, facts, variables: {}, warnings: [] },
    work: backlog && { backlog, expired: new Map() },
  });
const node = (kind, name, plugin, config = {}, more = {}) => ({ kind, name, plugin, config, ...more });
const route = (more = {}, when = {}) => ({
  ...{ kind: 'route', name: 'r', when: { source: ['in'], ...when }, then: { actor: 'a' } },
  ...more,
});

test('whatever differs is shown, and the patch leaves nothing to plan', async () => {
  const name = fc.constantFrom('x', 'y', 'z');
  const key = fc.constantFrom('a', 'b', 'a.b', 'kind', 'name', 'script', 'transforms', 'constructor');
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(null, 1, '1', 'l\nm', true),
      fc.array(tie('value'), { maxLength: 2 }),
      fc.dictionary(key, tie('value'), { maxKeys: 2 }),
    ),
  }));
  const config = fc.dictionary(key, value, { maxKeys: 2 });
  const step = fc.record(
    { ref: fc.constantFrom('t', 'u'), config, on_error: fc.constant('drop') },
    { requiredKeys: ['ref'] },
  );
  const spec = fc.oneof(
    fc.record({ kind: fc.constantFrom('actor', 'logger'), name, plugin: fc.constant('p'), config }),
    fc.record(
      {
        ...{
          kind: fc.constant('route'),
          name,
          when: fc.constant({ source: ['in'] }),
          then: fc.record({ actor: name }),
        },
        transforms: fc.array(step, { minLength: 1, maxLength: 3 }),
        with: fc.record({ prompt_file: fc.record({ path: name, digest: fc.constantFrom('a', 'b') }) }),
      },
      { requiredKeys: ['kind', 'name', 'when', 'then'] },
    ),
  );
  const shared = ['t', 'u'].map((each) => node('transform', each, 'enrich'));
  const graph = fc
    .array(spec, { maxLength: 8 })
    .map((specs) => JSON.parse(JSON.stringify(graphOf(...shared, ...specs))));
  const moves = fc.subarray([
    { from: 'route.x', to: 'route.y' },
    { from: 'actor.z', to: 'actor.x' },
  ]);

  await fc.assert(
    fc.asyncProperty(graph, graph, moves, async (applied, desired, moved) => {
      const plan = await planOf(applied, desired, { moved });
      const after = patchGraph(applied, plan.patch);
      expect(after).toEqual(desired);
      expect(diffGraphs(sortKeys(after), desired, moved).nodes).toEqual([]);
      for (const { action, fields } of plan.changes) if (action === 'change') expect(fields).not.toEqual([]);
    }),
    { numRuns: 300 },
  );
});

describe('risk notes', () => {
  const filter = (config, more = {}) => node('transform', 't', 'filter', config, more);
  const using = (step = {}) => route({ transforms: [{ ref: 't', ...step }] });
  const actor = (url, config = {}) => node('actor', 'a', 'webhook', { url, token: '${TOKEN}', ...config });
  const [open, signed, agent] = [
    node('source', 'in', 'webhook'),
    node('source', 'in', 'webhook', { secret: 'x' }),
    node('actor', 'a', 'exec'),
  ];

  test.each([
    ['a secret goes', [signed, agent, route()], [open, agent, route()], 'checks no signature'],
    ['an open source gets a route', [open, agent], [open, agent, route()], 'checks no signature'],
    [
      'an open source reaches a prompt',
      [open, actor('https://a.example')],
      [open, actor('https://a.example'), route({ with: { prompt_file: { path: 'p', digest: 'a' } } })],
      'checks no signature',
    ],
    ['TLS goes', [actor('https://a.example')], [actor('http://a.example')], 'a.example without TLS'],
    ['TLS comes', [actor('http://a.example')], [actor('https://a.example')], undefined],
    [
      'a body gets a link',
      [actor('https://a.example')],
      [actor('https://a.example', { body: 'https://b.example' })],
      undefined,
    ],
    [
      "a repository's URL takes the secret",
      [actor('https://a.example')],
      [actor('https://a.example'), node('source', 'g', 'git', { repo: 'https://x:${TOKEN}@b.example/r.git' })],
      'another host: b.example',
    ],
    ['it had one', [open, agent, route()], [open, agent, route(), route({ name: 's' })], undefined],
    [
      'a host changes',
      [actor('https://a.example/x')],
      [actor('https://a.example@b.example/x')],
      'another host: b.example',
    ],
    ['a path changes', [actor('https://a.example/x')], [actor('https://a.example/${P}')], undefined],
    [
      'a new node takes the secret',
      [actor('https://a.example')],
      [actor('https://a.example'), node('logger', 'l', 'otel', { endpoint: 'https://c.example/${TOKEN}' })],
      'c.example',
    ],
  ])('%s', async (_title, before, after, note) => {
    const { risks } = await planOf(graphOf(...before), graphOf(...after));
    expect(risks.map(({ message }) => message)).toEqual(note ? [expect.stringContaining(note)] : []);
  });

  test('a rename that is declared is no risk, and one that is not gets a suggestion', async () => {
    const before = graphOf(open, agent, filter({}), using());
    const renamed = route({ name: 'm.r', transforms: [{ ref: 'm.t' }] }, { source: ['m.in'] });
    const after = graphOf({ ...open, name: 'm.in' }, agent, { ...filter({}), name: 'm.t' }, renamed);
    const { suggestions } = await planOf(before, after);
    expect(suggestions.map(({ from, to }) => `${from} ${to}`)).toEqual([
      'source.in source.m.in',
      'transform.t transform.m.t',
      'route.r route.m.r',
    ]);
    const plan = await planOf(before, after, { moved: suggestions });
    expect([plan.risks, plan.summary]).toEqual([[], { add: 0, change: 0, move: 3, remove: 0 }]);
  });
});

test('a cursor starts afresh only when what is watched changes, be that through a variable', async () => {
  const backlog = { routes: [], cursors: ['in'], paused: [] };
  const source = (repo, token) => graphOf(node('source', 'in', 'github', { repo, token }));
  const effect = async (after, revalued = []) =>
    (await planOf(source('${REPO}', 'a'), after, { backlog, revalued })).changes[0].effects.map(({ code }) => code);
  expect(await effect(source('${REPO}', 'b'))).toEqual(['cursor-kept']);
  expect(await effect(source('acme/other', 'a'))).toEqual(['cursor-lost']);
  expect(await effect(source('${REPO}', 'a'), ['REPO'])).toEqual(['cursor-lost']);
  expect(await effect(graphOf())).toEqual(['cursor-lost']);
});

test.each([
  ['a lower budget', { budget: '5/1h' }, { budget: '4/1h' }, []],
  ['the same average in a larger burst', { budget: '5/1h' }, { budget: '120/1d' }, ['raised from 5/1h to 120/1d']],
  ['the same burst more often', { budget: '5/1d' }, { budget: '5/1h' }, ['raised from 5/1d to 5/1h']],
  ["an agent's default that is lifted", undefined, { budget: 'none' }, ['was 120/1h, and now there is no limit']],
  ['a first budget below the default', undefined, { budget: '9/1h' }, []],
  ['a budget that moves into a variable', { budget: '5/1h' }, { budget: '${B}' }, ['may be raised']],
  ['a batch that waits for nothing', { mode: 'digest' }, { mode: 'batch' }, ['collected in a digest']],
])('what is noted of %s, also under a new name', async (_title, before, after, notes) => {
  const agent = node('actor', 'a', 'exec');
  for (const name of ['r', 's']) {
    const plan = await planOf(graphOf(agent, route({ wake: before })), graphOf(agent, route({ name, wake: after })));
    expect(plan.risks.map(({ message }) => message)).toEqual(notes.map((note) => expect.stringContaining(note)));
  }
});

test('waiting events that will not fit into the queue are a risk', async () => {
  const backlog = { routes: [{ route: 'r', actor: 'a', waiting: 10, queued: 1 }], cursors: [], paused: [] };
  const then = { actor: 'a', delivery: { queue_depth: 4 } };
  const plan = await planOf(graphOf(route({ then, wake: { budget: '1/1h' } })), graphOf(route({ then })), { backlog });
  expect(plan.risks[0].message).toBe("7 waiting events may become dead letters, since the route's queue_depth is 4");
});

test('an argument that the first release stored as plain text is not shown, whatever takes its place', async () => {
  const withKey = (key) =>
    graphOf(node('actor', 'a', 'exec', { command: ['run', `--token=${key}`], args: ['--api-key', key, '--fast'] }));
  for (const after of [withKey('${literal.0123abcd}'), withKey('${KEY}'), graphOf()]) {
    expect(JSON.stringify(await planOf(withKey('written-out'), after))).not.toContain('written-out');
  }
  expect(JSON.stringify(await planOf(withKey('${OLD}'), withKey('${KEY}')))).toContain(
    '["--api-key","${OLD}","--fast"]',
  );
});
