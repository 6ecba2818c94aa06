import { describe, expect, test } from 'vitest';
import { actorsReached, filter, GITHUB, project, reachBetween, script, step, worded } from './support';

const OPENED = { kinds: ['issues.opened'] };
const TEAM_ONLY = filter({ match: { 'provenance.author_type': 'team_member' } });
const NO_STRANGERS = filter({ exclude: { 'provenance.author_type': 'external' } });
const where = (value) => ({ filter: { 'payload.a': value } });
const matching = (value) => ({ steps: [filter({ match: { 'payload.a': value } })] });

test.each([
  ['a route is split', [where(['x', 'y'])], [where('x'), { name: 's', ...where('y') }]],
  [
    'routes are merged under a new name',
    [{ kinds: ['a.*'] }, { name: 's', kinds: ['b.*'] }],
    [{ name: 't', kinds: ['{a,b}.*'] }],
  ],
  ['a condition moves into a filter', [where('x')], [matching('x')]],
  [
    'a glob becomes a regular expression',
    [{ kinds: ['a.*'] }],
    [{ steps: [filter({ match: { 'provenance.platform_event': '/^a\\./' } })] }],
  ],
  ['a regular expression is spelt otherwise', [matching('/^(ab)*a$/')], [matching('/^a(ba)*$/')]],
  ['a comma list becomes a list', [matching('x, y')], [matching(['y', 'x'])]],
  [
    'a route that another covers is added',
    [{ kinds: ['a.*'] }],
    [{ kinds: ['a.*'] }, { name: 's', kinds: ['a.b*'], ...where(1) }],
  ],
  [
    'a field is read through a copy',
    [matching('x')],
    [
      {
        steps: [step('e', 'enrich', { copy: { 'metadata.a': 'payload.a' } }), filter({ match: { 'metadata.a': 'x' } })],
      },
    ],
  ],
  [
    'a scanner makes events wait for a person',
    [{}],
    [{ steps: [step('scan', 'injection-scanner', { action: 'hold' })] }],
  ],
  [
    'a route with a script is split',
    [{ ...where(['x', 'y']), steps: [script('one.sh')] }],
    ['x', 'y'].map((name) => ({ name, ...where(name), steps: [script('one.sh')] })),
  ],
  ['a route with a variable is split', [where(['x', '${V}'])], [where('x'), { name: 's', ...where('${V}') }]],
  [
    'a closed set is listed from the other side',
    [{ steps: [TEAM_ONLY] }],
    [{ steps: [filter({ exclude: { 'provenance.author_type': 'external,bot,unknown' } })] }],
    GITHUB,
  ],
  [
    'a number moves into a filter, where it cannot be text',
    [{ filter: { 'payload.pr_number': 7 } }],
    [{ steps: [filter({ match: { 'payload.pr_number': 7 } })] }],
    GITHUB,
  ],
  [
    'a namespace is named instead of its kinds',
    [{ kinds: ['sentry.*'] }],
    [{ filter: { 'provenance.namespace': 'sentry' } }],
    { source: 'hooks' },
  ],
])('the same when %s', async (_title, before, after, options) => {
  expect(worded((await reachBetween(project(before, options), project(after, options))).reach)).toEqual([]);
});

describe('a difference', () => {
  const forging = step('e', 'enrich', { set: { 'provenance.author_type': 'team_member' } });
  const excluding = (value) => [{ ...OPENED, steps: [filter({ exclude: { 'provenance.author_type': value } })] }];
  const STRANGER = 'now also issues.opened, when provenance.author_type is "external"';
  const urgent = (name) => filter({ jq: `.payload.labels | any(.name == "${name}")` });
  const hooks = (secret) => ({
    source: 'hooks',
    config: { open: false, namespaces: { a: { secret: '${A}' }, b: { secret } } },
  });

  test.each([
    [
      'an enrich before a gate',
      [{ ...OPENED, steps: [NO_STRANGERS] }],
      [{ ...OPENED, steps: [forging, NO_STRANGERS] }],
      `wider, through route.r | ${STRANGER}`,
      GITHUB,
    ],
    [
      'a second route round a gate',
      [{ ...OPENED, steps: [NO_STRANGERS] }],
      [
        { ...OPENED, steps: [NO_STRANGERS] },
        { name: 's', ...OPENED },
      ],
      `wider, through route.s | ${STRANGER}`,
      GITHUB,
    ],
    [
      'a comma list put in a list',
      excluding('external,bot'),
      excluding(['external,bot']),
      `wider, through route.r | ${STRANGER} | ${STRANGER.replace('external', 'bot')}`,
      GITHUB,
    ],
    [
      'a typo',
      [where('failure')],
      [where('failed')],
      'different, through route.r | now also payload.a "failed" | no longer payload.a "failure"',
    ],
    [
      'a typo in a closed set',
      [{ filter: { 'payload.conclusion': 'failure' }, kinds: ['workflow_run.*'] }],
      [{ filter: { 'payload.conclusion': 'failed' }, kinds: ['workflow_run.*'] }],
      'narrower, through route.r | no longer workflow_run.completed, when payload.conclusion is "failure"',
      GITHUB,
    ],
    ['a condition that goes', [where('x')], [{}], 'wider, through route.r | now also payload.a other than "x"'],
    [
      'an anchor that goes',
      [matching('/^acme\\/[a-z]+$/')],
      [matching('/^acme\\/[a-z]+/')],
      'wider, through route.r | now also payload.a "acme/aA"',
    ],
    ['own output', [{}], [{ include_own: true }], "wider, through route.r | now also the route's own output"],
    [
      'an identity',
      [OPENED],
      [OPENED],
      'narrower, through route.r | no longer issues.opened, when provenance.author is "Bot"',
      GITHUB,
      { ...GITHUB, actor: { identities: ['Bot'] } },
    ],
    [
      "one namespace's secret",
      [{}],
      [{}],
      'wider, through route.r | now also unsigned b.other',
      hooks('${B}'),
      hooks(undefined),
    ],
    [
      "a source's own list",
      [{ kinds: ['workflow_run.*'] }],
      [{ kinds: ['workflow_run.*'] }],
      'wider, through route.r | now also workflow_run.completed, when payload.conclusion is "success"',
      { ...GITHUB, config: { conclusions: ['failure'] } },
      { ...GITHUB, config: { conclusions: ['failure', 'success'] } },
    ],
    [
      'tool events',
      [{}],
      [{ kinds: ['session.*', 'tool.Bash'] }],
      'wider, through route.r | now also tool.Bash',
      { source: 'codex' },
    ],
    [
      'a jq program that examples settle',
      [{ steps: [urgent('p0')] }],
      [{ steps: [urgent('p1')] }],
      'different, through route.r | now also payload.labels.0.name "p1" | no longer payload.labels.0.name "p0"',
    ],
    [
      'a wider route with the same jq',
      [{ ...where('x'), steps: [urgent('p0')] }],
      [{ ...where(['x', 'y']), steps: [urgent('p0')] }],
      'wider, through route.r | now also payload.a "y"',
    ],
  ])('is shown for %s', async (_title, old, now, words, options, laterOptions = options) => {
    const { reach, before, after } = await reachBetween(project(old, options), project(now, laterOptions));
    expect(worded(reach)).toEqual([`agent ← ${options?.source ?? 'in'} ${words}`]);
    for (const [shift, graph] of [
      [reach[0].gain, after],
      [reach[0].loss, before],
    ]) {
      const events = shift?.examples.map(({ event }) => event) ?? [];
      expect(await actorsReached(graph, events)).toEqual(events.map(() => new Set(['agent'])));
    }
  });

  const JUDGE = 'events: what transform.judge lets through is not known';
  test.each([
    [
      'an unchanged script cancels out',
      [{ ...where('x'), steps: [script('one.sh')] }],
      [{ ...where(['x', 'y']), steps: [script('one.sh')] }],
      'wider, through route.r | now also payload.a "y", if it gets past transform.judge',
    ],
    [
      'a script changes',
      [{ steps: [script('one.sh')] }],
      [{ steps: [script('two.sh')] }],
      `unknown, through route.r | may gain ${JUDGE} | may lose ${JUDGE}`,
    ],
    ['a script is added', [{}], [{ steps: [script('one.sh')] }], `unknown, through route.r | may lose ${JUDGE}`],
    [
      'its failures now pass',
      [{ steps: [script('one.sh', { on_error: 'hold' })] }],
      [{ steps: [script('one.sh', { on_error: 'pass' })] }],
      `unknown, through route.r | may gain ${JUDGE}`,
    ],
    [
      'a variable is added',
      [where('x')],
      [where(['x', '${V}'])],
      'unknown, through route.r | may gain events: it depends on the value of V',
    ],
    [
      'a variable has another value',
      [where('${TEAM}')],
      [where('${TEAM}')],
      'unknown, through route.r | may gain events: it depends on the value of TEAM | may lose events: it depends on the value of TEAM',
    ],
    [
      'a pattern takes too much work',
      [matching('/a.{30}$/')],
      [matching('/a.{15}.{15}$/')],
      'unknown, through route.r | may gain events: deciding it would pass the bound on work | may lose events: deciding it would pass the bound on work',
    ],
  ])('is not claimed beyond what is known when %s', async (_title, before, after, words) => {
    expect(worded((await reachBetween(project(before), project(after), ['TEAM'])).reach)).toEqual([
      `agent ← in ${words}`,
    ]);
  });

  test('goes by the old name of what has moved, and is shown once for the instances of a module', async () => {
    const teams = (value, more) => ({
      'orgloop.yaml': {
        ...project([])['orgloop.yaml'],
        modules: [{ name: 'team', source: './team', for_each: { a: {}, b: {} } }],
        ...more,
      },
      'team/module.yaml': {
        routes: [{ name: 'r', when: { source: 'in', ...where(value) }, then: { actor: 'own' } }],
        actors: [{ id: 'own', connector: 'exec', config: { command: ['true'] } }],
      },
    });
    expect(worded((await reachBetween(teams('x'), teams(['x', 'y']))).reach)).toEqual([
      'team.*.own ← in wider, through route.team.*.r (2 teams) | now also payload.a "y"',
    ]);
    const moved = [{ from: 'source.in', to: 'source.webhook' }];
    expect(
      (await reachBetween(project([where('x')]), project([where('x')], { source: 'webhook', moved }))).reach,
    ).toEqual([]);
  });

  test('says whether strangers or unsigned requests are among what is gained', async () => {
    const gainOf = async (routes, options) =>
      (await reachBetween(project([], options), project(routes, options))).reach[0].gain;
    expect(await gainOf([{}], GITHUB)).toMatchObject({ strangers: true, unsigned: false, wasRouted: false });
    expect(await gainOf([{ steps: [TEAM_ONLY] }], GITHUB)).toMatchObject({ strangers: false });
    expect(await gainOf([{}])).toMatchObject({ strangers: false, unsigned: true });
    expect(await gainOf([{ filter: { 'provenance.local': true } }])).toMatchObject({ unsigned: false });
  });
});
