import { expect, test } from 'vitest';
import { aRoute, codes, compile, ENDS, valid } from './support';

const TEAM = {
  'modules/team/module.yaml': `inputs:
  repo: { type: string, pattern: / }
  actor: { type: string }
  events: { type: array, default: [pull_request.opened] }
  limits: { type: object, default: { size: 20 } }
  cooldown: { type: string, default: null }
  token: { type: string, default: "\${GITHUB_TOKEN}" }
sources:
  - id: github
    connector: github
    config: { repo: "\${inputs.repo}", token: "\${inputs.token}", events: "\${inputs.events}" }
modules:
  - { name: audit, source: audit-module, inputs: { label: "\${inputs.repo} $\${inputs.repo}" } }
`,
  'modules/team/routes/reviews.yaml': `routes:
  - name: reviews
    when: { source: github }
    then: { actor: "\${inputs.actor}" }
    with: { prompt_file: sops/review.md }
    wake: { mode: batch, max_events: "\${inputs.limits.size}", cooldown: "\${inputs.cooldown}" }
`,
  'modules/team/sops/review.md': 'Review it.\n',
  'node_modules/audit-module/module.yml': {
    inputs: { label: { type: 'string' } },
    routes: [
      { name: 'all', description: '${inputs.label}', when: { source: ['github', 'in'] }, then: { actor: 'out' } },
    ],
  },
};
const team = (for_each, more = {}) => ({
  ...TEAM,
  'orgloop.yaml': {
    ...ENDS,
    modules: [{ name: 'team', source: './modules/team', inputs: { actor: 'out' }, for_each }],
    ...more,
  },
});
const TWO = { pay: { repo: 'acme/pay' }, search: { repo: 'acme/search', cooldown: '300s', token: '${SEARCH_TOKEN}' } };

test('instances get typed inputs and prefixed names, nest, and look outwards', async () => {
  const routes = [aRoute('outer', { when: { source: 'team.pay.github' } })];
  const compilation = await valid(team(TWO, { routes }));
  const { nodes } = compilation.graph;
  expect(compilation.diagnostics).toEqual([]);
  expect(nodes['source.team.pay.github'].config).toMatchObject({
    token: '${GITHUB_TOKEN}',
    events: ['pull_request.opened'],
  });
  expect(nodes['source.team.search.github'].config).toMatchObject({ repo: 'acme/search', token: '${SEARCH_TOKEN}' });
  expect(nodes['route.team.pay.reviews'].wake).toEqual({ mode: 'batch', max_events: 20 });
  expect(nodes['route.team.search.reviews']).toMatchObject({
    when: { source: ['team.search.github'] },
    then: { actor: 'out' },
    with: { prompt_file: { path: 'modules/team/sops/review.md' } },
    wake: { cooldown: '5m' },
  });
  expect(nodes['route.team.pay.audit.all']).toMatchObject({
    description: 'acme/pay $${inputs.repo}',
    when: { source: ['in', 'team.pay.github'] },
  });
  expect(compilation.locate('route.team.pay.reviews', ['then', 'actor'])).toMatchObject({
    file: 'modules/team/routes/reviews.yaml',
    line: 4,
  });
});

test('chains of moves collapse, through nodes and whole instances', async () => {
  const moved = [
    { from: 'route.oldest', to: 'route.reviews' },
    { from: 'route.reviews', to: 'route.team.reviews' },
    { from: 'module.team', to: 'module.team.pay' },
  ];
  const compilation = await valid(team(TWO, { moved }));
  expect(compilation.moved.map(({ from, to }) => `${from} > ${to}`)).toEqual([
    'route.oldest > route.team.pay.reviews',
    'route.reviews > route.team.pay.reviews',
    'route.team.audit.all > route.team.pay.audit.all',
    'route.team.reviews > route.team.pay.reviews',
    'source.team.github > source.team.pay.github',
  ]);
});

test("a module's own moves apply to each instance, and dropping for_each is a move too", async () => {
  const { moved } = await valid({
    'm/module.yaml': { routes: [aRoute('new')], moved: [{ from: 'route.old', to: 'route.new' }] },
    'orgloop.yaml': {
      ...ENDS,
      modules: [{ name: 'm', source: './m' }],
      moved: [{ from: 'module.m.a', to: 'module.m' }],
    },
  });
  expect(moved.map(({ from }) => from)).toEqual(['route.m.a.new', 'route.m.a.old', 'route.m.old']);
  expect(new Set(moved.map(({ to }) => to))).toEqual(new Set(['route.m.new']));
});

test.each([
  ['leads nowhere', [['route.a', 'route.rr']]],
  [
    'is made twice',
    [
      ['route.a', 'route.r'],
      ['route.a', 'route.r'],
    ],
  ],
  [
    'goes round',
    [
      ['route.a', 'route.r'],
      ['route.r', 'route.a'],
    ],
  ],
])('a move that %s is an error', async (_name, pairs) => {
  const moved = pairs.map(([from, to]) => ({ from, to }));
  expect(codes(await compile({ 'orgloop.yaml': { ...ENDS, routes: [aRoute('r')], moved } }))).toEqual(['bad-move']);
});

test('modules that nest too deep or multiply too far are refused', async () => {
  const tower = (height, for_each, inputs) => {
    const call = (level) => ({
      modules: [{ name: 'm', source: `${level ? '..' : '.'}/m${level}`, for_each, inputs: level ? inputs : undefined }],
    });
    const declared = { inputs: { text: { default: 'x' } } };
    const files = Array.from({ length: height }, (_, n) => [
      `m${n}/module.yaml`,
      { ...declared, ...(n + 1 < height && call(n + 1)) },
    ]);
    return compile({ 'orgloop.yaml': call(0), ...Object.fromEntries(files) });
  };
  const hundred = Object.fromEntries(Array.from({ length: 100 }, (_, n) => [`i${n}`, {}]));
  expect(codes(await tower(8))).toEqual([]);
  expect(codes(await tower(9))).toEqual(['too-deep']);
  expect(codes(await tower(8, hundred))).toEqual(['too-large']);
  expect(codes(await tower(8, undefined, { text: '${inputs.text}'.repeat(100) }))).toEqual(['too-large']);
  expect(codes(await tower(8, undefined, { text: Array(100).fill('${inputs.text}') }))).toEqual(['too-large']);
});

test('instances that would share a secret or a namespace by accident are told so, once', async () => {
  const project = (source) => ({
    'm/module.yaml': {
      sources: [{ id: 'own', ...source }],
      routes: [aRoute('r', { when: { source: ['own', 'in'] } })],
    },
    'orgloop.yaml': { ...ENDS, modules: [{ name: 'm', source: './m', for_each: { a: {}, b: {}, c: {} } }] },
  });
  expect(codes(await compile(project({ connector: 'webhook', config: { secret: '${SIGNING}' } })))).toEqual([
    'shared-secret',
  ]);
  expect(codes(await compile(project({ connector: 'hooks' })))).toEqual(['duplicate-namespace']);
});
