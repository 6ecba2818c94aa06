import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readInstant } from '../../src/base/instant';
import { describeMismatch } from '../../src/engine/explain';
import { compilePattern } from '../../src/plugins/filter/pattern';
import { aRoute, brief, codes, compile, ENDS, valid } from '../compiler/support';
import { startServer } from '../support/http';
import { createProject } from '../support/project';

const HEAD = `sources: [{ id: in, connector: webhook }]
actors: [{ id: out, connector: webhook, config: { url: "https://agent.example" } }]
`;

describe('a scalar keeps its spelling wherever text is wanted', () => {
  test('in arguments, names, keys and patterns', async () => {
    const { graph } = await valid({
      'orgloop.yaml': `
metadata: { name: 2.0 }
sources: [{ id: 007, connector: webhook }]
actors:
  - { id: 12, connector: exec, config: { command: [echo, 1.10, 0x1F, True, 7], env: { A: +4930, B: 1e3 } } }
transforms:
  - { name: f, package: filter, config: { match: { payload.a: 1.10, payload.b: [01, { equals: 2.0 }], payload.c: True } } }
  - { name: e, package: enrich, config: { set: { metadata.prices: { 1.10: 2.50 } } } }
routes:
  - name: r
    when: { source: 007, filter: { payload.a: 1.10, payload.b: [01, 2], payload.c: True, payload.d: 7 } }
    transforms: [{ ref: f, config: { exclude: { payload.z: 3.0 } } }, { ref: e }]
    then: { actor: 12 }
`,
    });
    const { nodes, settings } = graph;
    expect(settings.name).toBe('2.0');
    expect(nodes['actor.12'].config).toMatchObject({
      command: ['echo', '1.10', '0x1F', 'True', 7],
      env: { A: '+4930', B: '1e3' },
    });
    expect(nodes['transform.f'].config.match).toEqual({
      'payload.a': '1.10',
      'payload.b': ['01', { equals: '2.0' }],
      'payload.c': true,
    });
    expect(nodes['transform.e'].config.set).toEqual({ 'metadata.prices': { '1.10': 2.5 } });
    expect(nodes['route.r'].transforms[0].config).toEqual({ exclude: { 'payload.z': '3.0' } });
    expect(nodes['route.r'].when).toEqual({
      source: ['007'],
      filter: { 'payload.a': ['1.10', 1.1], 'payload.b': ['01', 1, 2], 'payload.c': true, 'payload.d': 7 },
    });
    expect(['1.10', 1.1, '1.1'].map(await compilePattern('1.10'))).toEqual([true, true, false]);
  });

  test("through anchors and a module's inputs, while a number stays a number", async () => {
    const { graph } = await valid({
      'orgloop.yaml': `
x-shared: &shared { loose: 1.10, price: 2.50 }
modules: [{ name: m, source: ./m, inputs: { <<: *shared }, for_each: { 01: { text: 7 } } }]
`,
      'm/module.yaml': `
inputs: { loose: {}, price: { type: number }, text: { type: string }, version: { type: string, default: 3.0 }, other: { default: 4.0 } }
actors:
  - id: out
    connector: webhook
    config:
      url: https://agent.example/v\${inputs.loose}/\${inputs.other}
      headers: { A: "\${inputs.loose}", B: "\${inputs.text}", C: "\${inputs.version}", D: 5.0 }
      body_template: { price: "\${inputs.price}", own: 6.0 }
`,
    });
    expect(graph.nodes['actor.m.01.out'].config).toMatchObject({
      url: 'https://agent.example/v1.10/4.0',
      headers: { A: '1.10', B: '7', C: '3.0', D: '5.0' },
      body_template: { price: 2.5, own: 6 },
    });
  });
});

test('headers arrive as they were written, and an event keeps its time', async () => {
  const server = await startServer();
  const event = (timestamp) => JSON.stringify({ timestamp, provenance: {}, payload: {} });
  const project = await createProject({
    'orgloop.yaml': `
sources: [{ id: in, connector: webhook }]
actors:
  - { id: out, connector: webhook, config: { url: "${server.url}", headers: { X-Version: 1.10, X-Account: 012345678901 } } }
routes: [{ name: r, when: { source: in }, then: { actor: out } }]
`,
    'good.json': event('2030-01-07 10:00:00+0100'),
    'bad.json': event(1894006800),
    'tests/a.yaml': `
tests:
  - name: times
    start: 2030-01-07 09:00:00Z
    events: [{ source: in }]
    expect: [{ route: r, match: { timestamp: 2030-01-07T09:00:00.000Z } }]
`,
  });
  await project.ok('test');
  await project.apply();
  await project.ok('emit', 'in', 'good.json');
  await expect.poll(() => server.accepted()).toMatchObject([{ event: { timestamp: '2030-01-07T09:00:00.000Z' } }]);
  expect(server.requests[0].headers).toMatchObject({ 'x-version': '1.10', 'x-account': '012345678901' });
  expect((await project.run('emit', 'in', 'bad.json')).stderr).toContain('timestamp is not a date and time');
});

test.each([
  ...['2030-01-07 09:00:00Z', '2030-01-07T09:00:00+0000', '2030-01-07t09:00z', '2030-01-07 10:30:00 +0130'].map(
    (text) => [text, Date.UTC(2030, 0, 7, 9)],
  ),
  ['2030-01-07 04:00:00.123456-05', Date.UTC(2030, 0, 7, 9, 0, 0, 123)],
  ['2030-01-07 09:00:00,5 UTC', Date.UTC(2030, 0, 7, 9, 0, 0, 500)],
  ['2030-01-07 09:00:00', 'has no time zone'],
  ['2030-02-30T09:00:00Z', 'is not on the calendar'],
  ['2030-01-07T25:00:00Z', 'is not on the calendar'],
  ['01/07/2030 09:00Z', 'is not a date and time'],
])('the time %s gives %s', (text, expected) => {
  expect(readInstant(text)).toBe(expected);
});

describe('brackets and quotes that go on in a line with too little indentation', () => {
  const routes = (indents) => {
    const [a, b, c, d] = indents.map((width) => ' '.repeat(width));
    return `routes:
  - name: one
    description: "first
${a}second"
    when:
      source: in
      kinds: [ # the kinds
${b}a, b,

${c}c
${d}]
    then: { actor: out }
`;
  };
  const mistake = '  - { name: two, when: { source: in }, then: { actor: nobody } }\n';
  const curly = '  - { name: two, when: { source: in, kinds: [“a”] }, then: { actor: out } }\n';

  test('cost no later mistake its line, or its check', async () => {
    const indents = fc.array(fc.nat(8), { minLength: 4, maxLength: 4 });
    for (const each of fc.sample(indents, { seed: 16, numRuns: 25 })) {
      const found = async (last) => brief(await compile({ 'orgloop.yaml': HEAD + routes(each) + last }));
      expect(await found(mistake)).toEqual(['orgloop.yaml:15 unknown-actor']);
      expect(await found(curly)).toEqual(['orgloop.yaml:15 curly-quotes']);
      expect(await found('    then: { actor: out }\n')).toEqual(['orgloop.yaml:15 duplicate-key']);
    }
  });

  test('nor in a file too large for one tree', async () => {
    const text = `${HEAD}# ${'-'.repeat(300_000)}\n${routes([0, 0, 0, 0])}${mistake}`;
    const { diagnostics } = await compile({ 'orgloop.yaml': text });
    expect(diagnostics).toMatchObject([{ range: { line: 16, column: mistake.indexOf('nobody') + 1 } }]);
  });
});

test.each(['', '\n', '# to do\n', '---\n', '\ufeff'])('the manifest %j is an error', async (text) => {
  expect(brief(await compile({ 'orgloop.yaml': text }))).toEqual(['orgloop.yaml:1 empty-manifest']);
  const calling = { 'orgloop.yaml': { modules: [{ name: 'm', source: './m' }] }, 'm/module.yaml': text };
  expect(brief(await compile(calling))).toEqual(['m/module.yaml:1 empty-manifest']);
});

test.each([
  [{ mode: 'digest', schedule: '0 9 30 2 *', timezone: 'Europe/Berlin' }, 'bad-cron'],
  [{ mode: 'batch', wait: 'soon', max_wait: '1m' }, 'bad-duration'],
  [{ mode: 'batch', wait: '9h', max_wait: 'long' }, 'bad-duration'],
])('a mistake in %j is one error', async (wake, code) => {
  expect(codes(await compile({ 'orgloop.yaml': { ...ENDS, routes: [aRoute('r', { wake })] } }))).toEqual([code]);
});

test('a test file that is empty does not pass', async () => {
  const project = await createProject({ 'orgloop.yaml': HEAD, 'tests/a.yaml': '# tests:\n' });
  expect(await project.run('test')).toMatchObject({ code: 1, all: expect.stringContaining('a.yaml holds no tests') });
});

test('a difference that cannot be seen is named', async () => {
  const route = aRoute('r', { when: { source: 'zoe\u0308' } });
  const files = { 'orgloop.yaml': { ...ENDS, sources: [{ id: 'zoë', connector: 'webhook' }], routes: [route] } };
  expect((await compile(files)).diagnostics[0].help).toContain('Unicode NFD');
  const mismatch = { rule: ['when', 'filter'], field: 'payload.a', wanted: [1, 'a b'], actual: 'a\u00a0b' };
  expect(describeMismatch(mismatch)).toContain('(one has a no-break or other special space)');
});
