import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseAllDocuments, stringify } from 'yaml';
import { readDocuments } from '../../src/compiler/yaml/values';
import { schema as defaultsSchema } from '../../src/generated/defaults';
import { schema as routeSchema } from '../../src/generated/route';
import { DEFAULTS } from '../../src/graph/defaults';
import { withDefaults } from '../../src/sdk/config';
import { resolveConfig } from '../../src/sdk/config/resolve';
import { aRoute, codes, compile, ENDS, plugins, valid } from './support';

const TERSE = {
  sources: [
    { id: 'github', connector: 'github', config: { repo: 'a/b', token: '${TOKEN}' }, poll: { interval: '1m' } },
    { id: 'in', connector: 'webhook' },
  ],
  actors: [...ENDS.actors, { id: 'agent', connector: 'exec', config: { command: ['work'] }, identities: ['a', 'b'] }],
  transforms: [{ name: 'once', package: 'dedup', config: { key: ['payload.id', 'source'] }, on_error: 'hold' }],
  routes: [
    aRoute('plain', { with: { prompt_file: 'sops/a.md' } }),
    {
      name: 'rich',
      description: 'Says: "no", #1',
      when: {
        source: ['github', 'in'],
        filter: { 'payload.a': 'x', 'payload.b': [1, null, true], 'payload.day': '2030-01-07' },
      },
      transforms: [{ ref: 'once', config: { window: '1h' } }],
      then: { actor: 'agent' },
      wake: { mode: 'batch', cooldown: '2m' },
    },
  ],
};
const PROMPT = { 'sops/a.md': 'One\nTwo\n' };

test('other spellings, spelled-out defaults and the layout of OrgLoop 0.7.9 give the same graph', async () => {
  const wordy = {
    'orgloop.yaml': `apiVersion: orgloop/v1alpha1\nkind: Project\nconnectors: [wiring/*.yaml]\nloggers:
defaults: { poll_interval: 300s, event_retention: 168h, max_hops: 10, checkpoint: { store: file } }\n`,
    'wiring/all.YAML': `\ufeff# \${NOT_A_VARIABLE}
sources:
  - id: in
    connector: "@orgloop/connector-webhook"
    config:
    public: false
  - { id: github, connector: "@orgloop/connector-github", config: { token: "\${TOKEN}", repo: a/b, poll: { interval: 60s } } }
---
actors:
  - { id: agent, connector: exec, config: { command: [work] }, identities: [b, a, b], concurrency: 4, timeout: 1800s }
  - { id: out, connector: webhook, concurrency: 64, labels: {}, config: { method: POST, url: "https://agent.example/wake" } }
transforms:
  - { name: once, type: package, package: "@orgloop/transform-dedup", on_error: halt, config: { window: 300s, key: [source, payload.id] } }
`.replaceAll('\n', '\r\n'),
    'routes/deep/er.yml': `x-base: &base { prevent_destroy: false }
routes:
  - <<: *base
    name: rich
    description: 'Says: "no", #1'
    when:
      source: [in, github]
      events: [message.received, actor.stopped, resource.changed]
      include_own: false
      filter: { payload.b: [true, 1, ~], payload.a: [x], payload.day: 2030-01-07 }
    transforms: [{ ref: once, config: { window: 60m } }]
    then: { actor: agent, config: { inbox: false }, delivery: { retry: { backoff: exponential, max_delay: 600s } } }
    wake: { mode: batch, cooldown: 120s, wait: 0ms, max_events: 500, budget: 120/h }
  - { name: plain, when: { source: [in], filter: {} }, transforms: [], then: { actor: out }, with: { prompt_file: ../../sops/a.md }, wake: { mode: each, budget: none } }
`,
    'sops/a.md': '\ufeffOne\r\nTwo\r\n',
  };
  const { graph, diagnostics } = await valid(wordy);
  expect(diagnostics).toEqual([]);
  expect(graph).toStrictEqual((await valid({ 'orgloop.yaml': TERSE, ...PROMPT })).graph);
  expect(graph.settings).toStrictEqual({});
  expect(Object.values(graph.files)).toEqual(['One\nTwo\n']);
  expect(graph.nodes['route.rich']).toStrictEqual({
    ...{ kind: 'route', name: 'rich', description: 'Says: "no", #1' },
    when: {
      source: ['github', 'in'],
      filter: { 'payload.a': 'x', 'payload.b': [1, null, true], 'payload.day': '2030-01-07' },
    },
    ...{ transforms: [{ ref: 'once', config: { window: '1h' } }], then: { actor: 'agent' } },
    wake: { mode: 'batch', cooldown: '2m' },
  });
});

const styles = fc.record({
  indent: fc.integer({ min: 2, max: 6 }),
  lineWidth: fc.constantFrom(0, 80),
  collectionStyle: fc.constantFrom('any', 'block', 'flow'),
  defaultStringType: fc.constantFrom('PLAIN', 'QUOTE_DOUBLE', 'QUOTE_SINGLE'),
  defaultKeyType: fc.constantFrom('PLAIN', 'QUOTE_DOUBLE'),
});

test('reformatting never changes the graph', async () => {
  const { graph } = await valid({ 'orgloop.yaml': TERSE, ...PROMPT });
  const nodes = Object.entries(TERSE).flatMap(([list, members]) => members.map((member) => ({ [list]: [member] })));
  const homes = fc.constantFrom('orgloop.yaml', 'routes/a.yml', 'actors/b c/é.yaml', 'connectors/d.YML');
  const layouts = fc.tuple(...nodes.map(() => fc.tuple(homes, styles, fc.func(fc.integer()))));
  await fc.assert(
    fc.asyncProperty(fc.shuffledSubarray(nodes, { minLength: nodes.length }), layouts, async (order, layout) => {
      const files = { 'orgloop.yaml': 'routes: []\n', ...PROMPT };
      for (const [index, [file, style, rank]] of layout.entries()) {
        const sortMapEntries = (a, b) => rank(String(a.key)) - rank(String(b.key));
        files[file] = `${files[file] ?? ''}---\n# a comment\n${stringify(order[index], { ...style, sortMapEntries })}`;
      }
      expect((await valid(files)).graph).toStrictEqual(graph);
    }),
    { numRuns: 40 },
  );
});

test('the reader of values and the finder of positions agree on what YAML means', () => {
  const word = fc.stringMatching(
    /^[-+]?(0x|0o|0b|\.)?[0-9_]{0,4}[.:-]?[0-9]{0,3}(e-?[0-9])?$|^(true|True|tRUE|no|on|y|null|NULL|~)$/,
  );
  const values = fc.jsonValue({ maxDepth: 3 }).filter((value) => !/e\+|\d{16}|"<<"/.test(JSON.stringify(value)));
  const texts = fc.oneof(
    word.filter((text) => !/^-$|:$/.test(text)).map((text) => `key: ${text}\n`),
    fc.tuple(values, styles).map(([value, style]) => stringify({ key: value }, style)),
  );
  fc.assert(
    fc.property(texts, (text) => {
      const theirs = parseAllDocuments(text, { merge: true }).map((document) => document.toJS());
      expect(JSON.stringify(readDocuments(text))).toBe(JSON.stringify(theirs));
    }),
    { numRuns: 1000 },
  );
});

test('numbers that JSON would change keep their digits, and __proto__ is a key like any other', async () => {
  const { graph, diagnostics } = await valid({
    'orgloop.yaml': { ...ENDS, transforms: [{ name: 't', package: 'enrich', config: { set: { 'metadata.a': 1 } } }] },
    'routes/a.yaml': `routes:
  - name: __proto__
    labels: { __proto__: x }
    when: { source: in, filter: { payload.id: [9007199254740993, 9007199254740991], payload.sha: 12e45678, payload.n: .inf } }
    transforms: [{ ref: t }]
    then: { actor: out }`,
  });
  const { when, labels } = graph.nodes['route.__proto__'];
  expect(when.filter).toEqual({
    'payload.id': ['9007199254740993', 9007199254740991],
    'payload.n': '.inf',
    'payload.sha': '12e45678',
  });
  expect([Object.entries(labels), diagnostics]).toEqual([[['__proto__', 'x']], []]);
});

test('a secret that is written out stays out of the graph, and resolves to what was written', async () => {
  const config = {
    url: 'https://bot:MARKER-1@agent.example/?api_key=MARKER-2&team=a',
    headers: { Authorization: 'Bearer MARKER-3 $${x} $& "', 'X-Team': 'a' },
    secret: '${SIGNING:-MARKER-4}',
  };
  const compilation = await valid({
    'orgloop.yaml': { ...ENDS, actors: [{ id: 'out', connector: 'webhook', config }], routes: [aRoute('r')] },
  });
  const { graph, diagnostics, literals } = compilation;
  expect(JSON.stringify([graph, diagnostics, compilation.locate('actor.out', ['config', 'secret'])])).not.toContain(
    'MARKER',
  );
  expect(new Set(codes(compilation))).toEqual(new Set(['literal-secret']));
  const resolved = await resolveConfig(
    plugins.find('actor', 'webhook'),
    graph.nodes['actor.out'].config,
    (name) => literals[name],
  );
  expect(resolved.config).toMatchObject({
    url: config.url,
    headers: { Authorization: 'Bearer MARKER-3 ${x} $& "', 'X-Team': 'a' },
    secret: 'MARKER-4',
  });
});

test('a built-in transform that needs no settings needs no declaration', async () => {
  const routes = [
    aRoute('r', { transforms: [{ ref: 'injection-scanner' }, { ref: 'dedup', config: { window: '60m' } }] }),
  ];
  const { graph } = await valid({ 'orgloop.yaml': { ...ENDS, routes } });
  expect(graph.nodes['transform.injection-scanner'].plugin).toBe('injection-scanner');
  expect(graph.nodes['route.r'].transforms[1]).toEqual({ ref: 'dedup', config: { window: '1h' } });
  const unfit = [aRoute('r', { transforms: [{ ref: 'script' }] })];
  expect(codes(await compile({ 'orgloop.yaml': { ...ENDS, routes: unfit } }))).toEqual(['unknown-transform']);
});

test("a third party's plugin is found and checked against its schema file, but never run", async () => {
  const installed = {
    'node_modules/@acme/pager/package.json': JSON.stringify({ main: 'main.js', orgloop: { schema: 'config.json' } }),
    'node_modules/@acme/pager/config.json': JSON.stringify({
      ...{ $schema: 'http://json-schema.org/draft-07/schema#', additionalProperties: false },
      properties: { level: { type: 'integer', default: 2 }, apiKey: { type: 'string' } },
    }),
    'node_modules/@acme/pager/main.js': 'throw new Error("ran")',
    'plugins/feed.mjs': 'throw new Error("ran")',
  };
  const project = (config) => ({
    ...installed,
    'orgloop.yaml': {
      sources: [{ id: 'in', connector: './plugins/../plugins/feed.mjs', config: { any: { password: 'MARKER' } } }],
      actors: [{ id: 'out', connector: '@acme/pager', config }],
      routes: [aRoute('r', { then: { actor: 'out', config: { anything: 1 } } })],
    },
  });
  const compilation = await valid(project({ apiKey: 'MARKER' }));
  const { nodes } = compilation.graph;
  expect(codes(compilation)).toEqual(['literal-secret', 'literal-secret']);
  expect(JSON.stringify(nodes)).not.toContain('MARKER');
  expect(nodes['source.in']).toMatchObject({ plugin: './plugins/feed.mjs', poll: { interval: '5m' } });
  expect(nodes['actor.out'].config.level).toBe(2);
  expect((await compile(project({ levle: 1 }))).diagnostics[0].help).toBe('Did you mean "level"?');
});

test('the defaults that the reference shows are those that the engine uses', () => {
  const route = withDefaults(routeSchema.json, { wake: {}, then: { delivery: { retry: {}, circuit_breaker: {} } } });
  expect(route.wake).toEqual({ mode: 'each', ...DEFAULTS.wake });
  expect(route.then.delivery).toEqual({ retry: DEFAULTS.retry, circuit_breaker: DEFAULTS.circuit_breaker });
  const { log_level, ...shown } = withDefaults(defaultsSchema.json, {});
  expect(DEFAULTS).toMatchObject(shown);
});
