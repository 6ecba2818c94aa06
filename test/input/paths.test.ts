import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { canonicalPath, joinPath, parsePath, readPath, splitPath, withPath } from '../../src/base/dot-path';
import { UserError } from '../../src/base/errors';
import { checkTemplate, parseTemplate, renderTemplate } from '../../src/base/template';
import { dedup } from '../../src/plugins/dedup';
import { resolveConfig } from '../../src/sdk/config/resolve';
import { missFinder } from '../../src/services/events/misses';
import { aRoute, brief, compile, ENDS, valid } from '../compiler/support';
import { createProject } from '../support/project';

const FUZZ = { seed: 16, numRuns: 3000 };
const PIECES = ['a', 'b-c', '0', '12', '.', '[', ']', '"', "'", '\\', '["', '"]', '[0]', ' ', '*', 'é', '\n', '{{'];
const pieces = fc.array(fc.constantFrom(...PIECES), { maxLength: 8 }).map((each) => each.join(''));

describe('the grammar', () => {
  test.each([
    ['payload.changes[0].name', ['payload', 'changes', '0', 'name']],
    ['payload.grid[1][20]', ['payload', 'grid', '1', '20']],
    ['payload.fields["System.State"]', ['payload', 'fields', 'System.State']],
    ["labels['app.kubernetes.io/name'].x", ['labels', 'app.kubernetes.io/name', 'x']],
    ['["a.b"]["say \\"hi\\""][""]', ['a.b', 'say "hi"', '']],
    ["payload.First Name.it's", ['payload', 'First Name', "it's"]],
  ])('reads %s', (text, steps) => {
    expect(parsePath(text)).toEqual(steps);
    expect(splitPath(text)).toEqual(steps);
  });

  test.each([
    ...['', '.a', 'a.', 'a..b', 'a. b', 'a[', 'a]', 'a[0', 'a[0]b', 'a.[0]', 'a[]', 'a[*]', 'a.*.b', 'a[-1]', 'a[01]'],
    ...['a[b]', 'a["b]', 'a["b"', 'a["\\q"]', 'a."b.c"', "a.'b.c'", 'a.b\\.c', 'a[“b”]', `a${'[0]'.repeat(128)}`],
  ])('refuses %j', (text) => {
    expect(() => parsePath(text)).toThrow('is not a dot path');
  });

  test('any keys can be written, and are read back', () => {
    const keys = fc.array(fc.oneof(pieces, fc.string({ unit: 'binary' })), { minLength: 1, maxLength: 5 });
    fc.assert(
      fc.property(keys, (steps) => {
        const text = joinPath(steps);
        const root = withPath({}, steps, 'found');
        expect(parsePath(text)).toEqual(steps);
        expect(readPath(root, splitPath(text))).toBe('found');
        if (/[{}]/.test(text)) return;
        checkTemplate(`{{ ${text} }}`);
        expect(renderTemplate(parseTemplate(`<{{ ${text} }}>`), root)).toBe('<found>');
      }),
      FUZZ,
    );
  });

  test('any text is refused, or means the same in its one spelling', () => {
    let accepted = 0;
    fc.assert(
      fc.property(pieces, (text) => {
        let steps: readonly string[];
        try {
          steps = parsePath(text);
        } catch (error) {
          return void expect(error).toBeInstanceOf(UserError);
        }
        accepted++;
        const spelling = canonicalPath(text);
        expect([splitPath(text), splitPath(spelling), canonicalPath(spelling)]).toEqual([steps, steps, spelling]);
      }),
      FUZZ,
    );
    expect(accepted).toBeGreaterThan(100);
  });
});

test('a malformed path is an error wherever it stands', async () => {
  const compilation = await compile({
    'orgloop.yaml': `
sources: [{ id: in, connector: webhook, config: { event_type_field: "a[" } }]
actors: [{ id: out, connector: webhook, config: { url: "https://a.example", body_template: { a: "{{event[x]}}" } } }]
transforms:
  - { name: a, package: filter, config: { exclude: { "payload.l[*].name": x } } }
  - { name: b, package: enrich, config: { copy: { metadata.a: 'payload."a.b"' } } }
  - { name: c, package: dedup, config: { key: ["payload.a[b]"] } }
  - { name: d, package: rate-limit, config: { limit: 1/1m, key: "{{payload.a[}}" } }
routes:
  - name: r
    when: { source: in, filter: { "payload.a[0": 1 } }
    then: { actor: out }
    wake: { key: "{{payload.a[-1]}}" }
`,
  });
  expect(brief(compilation).filter((line) => line.endsWith('bad-path'))).toEqual(
    [2, 3, 5, 6, 7, 8, 11, 13].map((line) => `orgloop.yaml:${line} bad-path`),
  );
});

test('two spellings of a path are one config, and cannot stand side by side', async () => {
  const files = (path, filter = { [path]: 1 }) => ({
    'orgloop.yaml': {
      ...ENDS,
      transforms: [{ name: 'f', package: 'filter', config: { match: { [path]: 1 } } }],
      routes: [aRoute('r', { when: { source: 'in', filter }, transforms: [{ ref: 'f' }] })],
    },
  });
  const dotted = await valid(files('payload.a.0.b'));
  expect((await valid(files(`payload['a'][0]["b"]`))).graph).toEqual(dotted.graph);
  const both = await compile(files('payload.a', { 'payload.a[0]': 1, 'payload.a.0': 2 }));
  expect(both.diagnostics).toMatchObject([{ code: 'duplicate-key', summary: 'This is the same path as payload.a.0' }]);
});

test('brackets in a stored path of format 1 are still part of its key', async () => {
  expect(splitPath('payload.data[email]')).toEqual(['payload', 'data[email]']);
  const problemsIn = async (key) => (await resolveConfig(dedup, { key: [key] }, () => 'payload.data[email]')).problems;
  expect(await problemsIn('payload.data[email]')).toEqual([]);
  expect(await problemsIn('${FIELD}')).toMatchObject([{ code: 'bad-path' }]);
});

test('a near miss shows how to write a key that holds dots', () => {
  const route = {
    kind: 'route',
    ...aRoute('r'),
    when: { source: ['in'], filter: { 'payload.f.System.State': 'New' } },
  };
  const event = { source: 'in', provenance: {}, payload: { f: { 'System.State': 'New' } } };
  expect(missFinder(route, () => undefined)(event)).toMatchObject([
    { hint: 'The event has it at payload.f["System.State"].' },
  ]);
});

test('conditions, transforms, keys, module inputs and expectations all follow it', async () => {
  const item = (id, State, name = 'title') =>
    JSON.stringify({
      source: 'in',
      payload: { fields: { 'System.Id': id, 'System.State': State }, changes: [{ name }] },
    });
  const project = await createProject({
    'orgloop.yaml': { ...ENDS, modules: [{ name: 'm', source: './m', inputs: { names: ['title'] } }] },
    'm/module.yaml': `
inputs: { names: { type: array } }
transforms:
  - name: open
    package: filter
    config:
      exclude:
        payload.fields["System.State"]: Closed
  - name: mark
    package: enrich
    config:
      copy:
        metadata["work.item"]: payload.fields["System.Id"]
      compute:
        metadata.is_new: payload.fields["System.State"] === 'New'
  - name: once
    package: dedup
    config:
      key: ['payload.fields["System.Id"]']
routes:
  - name: r
    when:
      source: in
      filter:
        payload.changes[0].name: \${inputs.names[0]}
    transforms: [{ ref: open }, { ref: mark }, { ref: once }]
    then: { actor: out }
    wake: { mode: batch, cooldown: 1h, key: '{{payload.fields["System.Id"]}}' }
`,
    'tests/paths.yaml': `
tests:
  - name: paths
    events: [${[item(1, 'New'), item(1, 'Active'), item(2, 'Closed'), item(3, 'New', 'other'), item(4, 'Active')]}]
    expect:
      - { actor: out, wakes: 2, events: 2 }
      - { actor: out, at: 0s, wakes: 2 }
      - { actor: out, wakes: 1, match: { 'metadata["work.item"]': 1, metadata.is_new: true } }
`,
  });
  expect((await project.ok('test')).stdout).toContain('1 passed');
});
