// Random pairs of projects, against brute force through the daemon's own routing. REACH_RUNS asks for more of them.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { actorsReached, reachBetween, step, worded } from './support';

const RUNS = Number(process.env.REACH_RUNS ?? 150);
const { constantFrom: oneOf, record, oneof } = fc;
const some = (item, maxLength = 2) => fc.uniqueArray(item, { minLength: 1, maxLength });
const maybe = (item, freq = 2) => fc.option(item, { nil: undefined, freq });
const rarely = (item) => oneof({ weight: 3, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary: item });
const mapOf = (key, value) => fc.dictionary(key, value, { minKeys: 1, maxKeys: 2, noNullPrototype: true });

const SCALARS = ['x', 'y', 'xy', 'X', '', 'x,y', '1', 1, 2, 2.5, true, 'true', false, null];
const KINDS = ['a.b', 'a.c', 'b.b', 'ab', 'a.', 'a.b/', 'tool.x'];
const GLOBS = ['a.b', 'a.c', 'a.*', '*.b', 'a*', '*', '!a.*', '{a,b}.b', 'a.?', '[ab].*'];
const REGEXES = [
  '/^x/',
  '/y$/',
  '/x/i',
  '/^(x|y)$/',
  '/^\\d+$/',
  '/^.$/',
  '/x.*y/',
  '/\\bx\\b/',
  '/^$/',
  '/^a\\./',
  '/^y/m',
];
const TEXT_FIELDS = ['payload.a', 'payload.b', 'payload.m.c', 'provenance.author', 'provenance.platform_event'];
const OTHER_FIELDS = ['payload.m', 'payload.l[0]', 'payload.l.length', 'provenance.verified'];
const WRITTEN_FIELDS = ['metadata.t', 'metadata.u', 'payload.a', 'payload.m.c', 'provenance.author'];

/** An `opaque` project may also have jq, variables, and patterns that read the JSON of a map with other tests in it. */
function projects(opaque) {
  const anyField = oneOf(...TEXT_FIELDS, ...OTHER_FIELDS, 'metadata.t', 'metadata.u');
  const scalar = oneOf(...SCALARS, ...(opaque ? ['${V}', '${W}'] : []));
  const plain = oneof(scalar, some(scalar), oneOf('x, y', 'a.b,a.c', { equals: 'x,y' }));
  const regex = oneof(oneOf(...REGEXES), some(oneOf(...REGEXES, 'x', 1)));
  const condition = oneof(
    fc.tuple(anyField, plain),
    fc.tuple(
      opaque
        ? anyField
        : oneOf('payload.b', 'payload.m.c', 'provenance.author', 'provenance.platform_event', 'metadata.u'),
      regex,
    ),
  );
  const conditions = some(condition).map(Object.fromEntries);
  const jq = oneOf('.payload.a == "x"', '.payload.b > 1', '.payload.a = "y"', '.payload.l | length > 0');
  const filter = record({
    match: maybe(conditions),
    exclude: maybe(conditions),
    match_any: rarely(conditions),
    jq: opaque ? rarely(jq) : fc.constant(undefined),
  });
  const comparison = fc
    .tuple(
      oneOf('payload.a', 'payload.m.c', 'metadata.t'),
      oneOf('> 1', '<= 2', '>= 2.5', "=== 'x'", '!== 1', '=== undefined', '=== true', '=== null'),
    )
    .map((parts) => parts.join(' '));
  const enrich = record({
    set: maybe(mapOf(oneOf(...WRITTEN_FIELDS, 'provenance.verified'), oneof(scalar, fc.constant({ c: 'x' })))),
    copy: maybe(
      mapOf(oneOf('metadata.t', 'payload.a'), oneOf('payload.a', 'payload.b', 'metadata.t', 'provenance.author')),
    ),
    compute: rarely(mapOf(oneOf(...WRITTEN_FIELDS), comparison)),
  });
  const onError = rarely(oneOf('pass', 'drop', 'hold'));
  const filtering = fc.tuple(fc.constant('filter'), filter, onError);
  const steps = oneof(
    filtering,
    filtering,
    fc.tuple(fc.constant('enrich'), enrich, onError),
    fc.constant(['dedup', {}]),
  );
  const route = record({
    actor: oneOf('one', 'one', 'two'),
    kinds: maybe(some(oneOf(...GLOBS, ...(opaque ? ['${K}'] : [])))),
    filter: maybe(mapOf(oneOf(...TEXT_FIELDS, ...OTHER_FIELDS), oneof(scalar, some(scalar)))),
    include_own: rarely(fc.constant(true)),
    steps: fc.array(steps, { maxLength: 3 }),
  });
  // Most routes drawn at random pass nothing, and few test what they write. These do both.
  const fewFields = oneOf('payload.a', 'metadata.t');
  const oneCondition = fc.tuple(oneOf('match', 'exclude'), fewFields, oneOf('x', 'y', 1, true, false, null));
  const gate = oneCondition.map(([section, field, wanted]) => ['filter', { [section]: { [field]: wanted } }]);
  const write = oneof(
    fc.tuple(fc.constant('set'), fewFields, oneOf('x', 1, true)),
    fc.tuple(fc.constant('copy'), fewFields, oneOf('payload.a', 'payload.b', 'metadata.t')),
    fc.tuple(fc.constant('compute'), fewFields, comparison),
  );
  const writing = fc
    .tuple(write, onError)
    .map(([[section, to, from], policy]) => ['enrich', { [section]: { [to]: from } }, policy]);
  const smallRoute = record({
    actor: fc.constant('one'),
    kinds: rarely(some(oneOf(...GLOBS))),
    filter: rarely(mapOf(fc.constant('payload.a'), scalar)),
    steps: fc
      .tuple(fc.array(oneof(writing, writing, gate), { maxLength: 2 }), gate)
      .map(([first, last]) => [...first, last]),
  });
  const project = record({
    secret: rarely(fc.constant('${SECRET}')),
    identities: rarely(some(oneOf('x', 'Y'))),
    routes: oneof(
      fc.array(route, { minLength: 1, maxLength: 3 }),
      fc.array(smallRoute, { minLength: 1, maxLength: 2 }),
    ),
  });

  // Two unrelated projects nearly always differ both ways. Small edits are where a wrong "same" would hide.
  const edit = fc.tuple(fc.nat(), fc.nat(), project).map(([which, where, other]) => (base) => {
    const at = where % base.routes.length;
    const own = base.routes[at];
    const [donor] = other.routes;
    const changed = (fields) => ({ ...base, routes: base.routes.with(at, { ...own, ...fields }) });
    const edits = [
      () => other,
      () => ({ ...base, secret: other.secret, identities: other.identities }),
      () => ({ ...base, routes: [...base.routes, donor] }),
      () => ({ ...base, routes: base.routes.toReversed() }),
      () => changed({ kinds: donor.kinds }),
      () => changed({ filter: donor.filter }),
      () => changed({ include_own: donor.include_own, actor: donor.actor }),
      () => changed({ steps: own.steps.toReversed() }),
      () => changed({ steps: own.steps.slice(1) }),
      () => changed({ steps: [...donor.steps.slice(0, 1), ...own.steps] }),
      () => changed({ steps: [...own.steps.slice(0, -1), ...donor.steps.slice(0, 1)] }),
      () => changed({ filter: undefined, steps: [['filter', { match: own.filter }], ...own.steps] }),
    ];
    return edits[which % edits.length]();
  });
  return fc
    .tuple(project, edit, fc.boolean())
    .map(([base, change, isBack]) => (isBack ? [change(base), base] : [base, change(base)]));
}

function filesOf({ secret, identities, routes }) {
  const nameOf = (route, position) => `s${route}-${position}`;
  const manifest = {
    sources: [{ id: 'in', connector: 'webhook', config: { preset: 'github', secret } }],
    actors: ['one', 'two'].map((id) => ({
      id,
      connector: 'webhook',
      identities,
      config: { url: 'https://example.com/' },
    })),
    transforms: routes.flatMap(({ steps }, route) =>
      steps.map(([plugin, config, on_error], position) => step(nameOf(route, position), plugin, config, { on_error })),
    ),
    routes: routes.map(({ actor, steps, ...when }, route) => ({
      name: `r${route}`,
      when: { source: 'in', ...when },
      transforms: steps.map((_step, position) => ({ ref: nameOf(route, position) })),
      then: { actor },
    })),
  };
  return { 'orgloop.yaml': JSON.stringify(manifest) };
}

const value = maybe(
  oneOf(...SCALARS, 'x', 'x', 'y', 'z', 'x y', 'z\ny', 'null', 0, 3, ['x'], ['x', 'y'], [], { c: 'x' }),
  5,
);
const fields = record({
  a: value,
  b: value,
  m: oneof(record({ c: value }), value),
  l: oneof(fc.array(oneOf(...SCALARS), { maxLength: 3 }), value),
});
const EVENTS = fc
  .sample(
    record({
      source: fc.constant('in'),
      provenance: record({
        platform: fc.constant('webhook'),
        platform_event: oneOf(...KINDS, 'x', 'y'),
        author: maybe(oneOf('x', 'X', 'y', 'xy', '1', 'z')),
      }),
      payload: oneof({ weight: 20, arbitrary: fields }, { weight: 1, arbitrary: oneOf([], 'x', null) }),
      caused_by: rarely(fc.constant('r0')),
      isSigned: fc.boolean(),
    }),
    { numRuns: 700, seed: 1 },
  )
  .map((event) => JSON.parse(JSON.stringify(event)));

/** A source with a secret refuses unsigned requests and vouches for the rest. One without takes both as unsigned. */
async function reached(graph, requests, variables) {
  const verified = graph.nodes['source.in'].config.secret !== undefined || undefined;
  const events = requests.map(({ isSigned: _, ...event }) => ({
    ...event,
    provenance: { ...event.provenance, verified },
  }));
  const actors = await actorsReached(graph, events, variables);
  return actors.map((set, position) => (verified && !requests[position].isSigned ? new Set() : set));
}

async function check([old, now], opaque, seen) {
  const { reach, before, after } = await reachBetween(filesOf(old), filesOf(now));
  const variables = { V: 'x', W: '1', K: 'a*' };
  const was = await reached(before, EVENTS, variables);
  const is = await reached(after, EVENTS, variables);
  for (const actor of ['one', 'two']) {
    const change = reach.find((each) => each.actor === actor);
    seen.add(change?.verdict ?? 'same');
    if (!opaque) expect(change?.verdict, worded(reach).join()).not.toBe('unknown');
    for (const [shift, ours, theirs, having, lacking] of [
      [change?.gain, after, before, is, was],
      [change?.loss, before, after, was, is],
    ]) {
      const missed = EVENTS.find((_event, position) => having[position].has(actor) && !lacking[position].has(actor));
      if (!shift) expect(missed).toBeUndefined();
      const examples = (shift?.examples ?? []).flatMap(({ event }) =>
        event ? { ...event, isSigned: event.provenance.verified } : [],
      );
      if (examples.length === 0) continue;
      const standIns = { V: '${V}', W: '${W}', K: '${K}' };
      expect((await reached(ours, examples, standIns)).every((actors) => actors.has(actor))).toBe(true);
      expect((await reached(theirs, examples, standIns)).some((actors) => actors.has(actor))).toBe(false);
    }
  }
}

test.each([
  ['every verdict is right, and none is unknown', false, ['different', 'narrower', 'same', 'wider']],
  ['with opaque steps, no difference is missed', true, ['same', 'unknown']],
])('%s', { timeout: 600_000 }, async (_title, opaque, verdicts) => {
  const seen = new Set();
  await fc.assert(
    fc.asyncProperty(projects(opaque), (pair) => check(pair, opaque, seen)),
    { numRuns: opaque ? RUNS / 3 : RUNS, seed: RUNS, endOnFailure: true },
  );
  expect([...seen]).toEqual(expect.arrayContaining(verdicts));
});
