import { expect, test } from 'vitest';
import { policyDiagnostics } from '../../src/services/project/policies';
import { codes, compile, plugins, valid } from '../compiler/support';
import { commitAll } from '../plan/support';
import { createProject } from '../support/project';
import { actorsReached, filter, GITHUB, project, script, step } from './support';

const reaches = { actor: 'agent' };
const byAuthor = (type) => ({ filter: { 'provenance.author_type': type } });
const NO_STRANGERS = { never: { when: byAuthor('external'), reaches: { connector: '@orgloop/connector-webhook' } } };
const ONLY_TEAM = { only: { when: byAuthor('team_member'), reaches } };
const CRITICAL = { filter: { 'payload.severity': 'critical' } };
const PAGES = { always: { when: { source: 'in', ...CRITICAL }, reaches } };
const SIGNED = { never: { when: { unsigned: true }, reaches: { actor: 'a*' } } };
const gate = filter({ exclude: { 'provenance.author_type': 'external' } });
const limit = (action) => step('limit', 'rate-limit', { rate: '1/1m', action });
const hooks = { source: 'hooks', config: { namespaces: { sentry: { secret: '${SECRET}' } } } };

async function check(policy, routes, options) {
  const compilation = await valid(project(routes, { ...options, policies: [{ name: 'p', ...policy }] }));
  return { diagnostics: await policyDiagnostics({ plugins }, compilation), graph: compilation.graph };
}

test.each([
  ['a gate keeps strangers out', NO_STRANGERS, [{ steps: [gate, script('one.sh')] }], GITHUB],
  ['a route takes only the team', ONLY_TEAM, [byAuthor('team_member')], GITHUB],
  [
    'dedup, waiting and own output stand in the way',
    PAGES,
    [
      {
        ...CRITICAL,
        steps: [step('once', 'dedup', {}), limit('defer'), step('scan', 'injection-scanner', { action: 'hold' })],
      },
    ],
  ],
  ['two routes share the events', PAGES, [{ kinds: ['a*'] }, { name: 's', kinds: ['!a*'] }]],
  ['a route takes only the signed namespace', SIGNED, [{ kinds: ['sentry.*'] }], hooks],
  [
    'both name the same variable',
    { only: { when: { filter: { 'payload.repo': '${REPO}' } }, reaches } },
    [{ filter: { 'payload.repo': '${REPO}' } }],
  ],
  [
    'a default meets the schema',
    { require: { of: 'route.*', schema: { properties: { wake: { required: ['budget'] } }, required: ['wake'] } } },
    [{}],
  ],
])('a policy holds when %s', async (_title, policy, routes, options) => {
  expect((await check(policy, routes, options)).diagnostics).toEqual([]);
});

test.each([
  [
    'an enrich hides the stranger',
    NO_STRANGERS,
    [{ steps: [step('e', 'enrich', { set: { 'provenance.author_type': 'bot' } }), gate] }],
    GITHUB,
    true,
  ],
  ['bots get through too', ONLY_TEAM, [{ steps: [gate] }], GITHUB, true],
  ['another namespace is unsigned', SIGNED, [{}], hooks, true],
  [
    'jq fails, and that passes',
    NO_STRANGERS,
    [{ steps: [filter({ jq: '.payload.x | length / 0' }, { on_error: 'pass' })] }],
    GITHUB,
    true,
  ],
  ['a route takes one kind only', PAGES, [{ ...CRITICAL, kinds: ['alert'] }], undefined, false],
])('a policy is broken when %s, and the example shows it', async (_title, policy, routes, options, isDelivered) => {
  const { diagnostics, graph } = await check(policy, routes, options);
  expect(diagnostics).toMatchObject([
    { severity: 'error', address: 'route.r', help: expect.stringMatching(/^For example/) },
  ]);
  const [actors] = await actorsReached(graph, [diagnostics[0].example]);
  expect(actors.has('agent')).toBe(isDelivered);
});

test.each([
  [NO_STRANGERS, [{ steps: [script('two.sh', { on_error: 'drop' })] }], GITHUB, 'transform.judge'],
  [NO_STRANGERS, [{ steps: [script('one.sh'), gate] }], GITHUB, 'transform.judge'],
  [PAGES, [{ steps: [limit('drop')] }], undefined, 'transform.limit'],
  [PAGES, [{ filter: { 'payload.severity': '${LEVEL}' } }], undefined, 'LEVEL'],
])('what cannot be proved is a violation that names what is in the way (%#)', async (policy, routes, options, name) => {
  const { diagnostics } = await check(policy, routes, options);
  expect(diagnostics).toMatchObject([
    { severity: 'error', help: expect.stringMatching(`^It cannot be proved.*${name}`) },
  ]);
});

test('a mistake never leaves a policy that nothing can break', async () => {
  const policies = [
    { name: 'a', never: { reaches: { actor: 'agnet' } } },
    { name: 'b', never: { reaches: { connector: 'exce' } } },
    { name: 'c', ...PAGES, ...ONLY_TEAM },
    { name: 'd', require: { of: 'team.*', schema: { requierd: [] } } },
    { name: 'a', ...PAGES },
    { name: 'e', never: { reaches: {} } },
    { name: 'f', require: { of: 'route.team.*', schema: {} } },
  ];
  expect(codes(await compile(project([{}], { policies })))).toEqual([
    'unknown-actor',
    'bad-policy',
    'bad-policy',
    'bad-policy',
    'bad-schema',
    'duplicate-name',
    'missing-key',
    'idle-policy',
  ]);
  const misspelt = { never: { when: byAuthor('extrnal'), reaches } };
  expect(codes(await check(misspelt, [{}], GITHUB))).toEqual(['idle-policy']);
});

test('validate, plan and apply refuse a violation, and weakening the policy is a risk', async () => {
  const described = {
    name: 'described',
    require: { of: 'source.*', schema: { required: ['description'], not: { const: '${UNSET}' } } },
  };
  const policies = [{ name: 'pages', description: 'Outages cost money', ...PAGES }, described];
  const sources = [{ id: 'in', connector: 'webhook', description: 'Alerts' }];
  const files = await createProject({ ...project([CRITICAL], { sources }), 'policies/ours.yaml': { policies } });
  commitAll(files);
  await files.ok('apply', '--auto-approve');

  files.write(project([{ filter: { 'payload.severity': 'critcal' } }]));
  for (const command of ['validate', 'plan', 'apply']) {
    const { code, stdout, stderr } = await files.run(command);
    expect(code).toBe(command === 'validate' ? 2 : 1);
    expect(stdout + stderr).toMatch(
      /policy pages does not hold.*orgloop\.yaml:\d+.*Outages cost money.*ours\.yaml.*"severity": "critical"/s,
    );
    expect(stdout + stderr).toMatch(/source\.in does not fit its schema.*'description'/s);
  }

  files.write({ 'policies/ours.yaml': { policies: [] } });
  for (const baseline of [[], ['--base', 'HEAD']]) {
    const { code, stdout } = await files.run('plan', '--json', '--fail-on', 'policy-changed', ...baseline);
    const { risks, reach } = JSON.parse(stdout);
    expect(code).toBe(1);
    expect(risks.map(({ message }) => message)).toContain('The policy pages is removed');
    expect(reach).toMatchObject([{ actor: 'agent', source: 'in', verdict: 'different', routes: ['r'] }]);
    const tests = [
      { name: 'gained', events: reach[0].gained, expect: [{ actor: 'agent', wakes: 1 }] },
      { name: 'lost', events: reach[0].lost, expect: [{ actor: 'agent', wakes: 0 }] },
    ];
    files.write({ 'tests/examples.yaml': { tests } });
  }
  await files.ok('test');
  const { specs } = await files.json('routes');
  expect(specs['route.r']).toMatchObject({ wake: { mode: 'each', budget: 'none' }, when: { include_own: false } });
  expect(await files.json('inspect', 'actor.agent')).toMatchObject({ ...specs['actor.agent'], concurrency: 64 });
});
