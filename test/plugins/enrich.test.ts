import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UserError } from '../../src/base/errors';
import { ExactNumber } from '../../src/base/json';
import { enrich } from '../../src/plugins/enrich';
import { parseComparison } from '../../src/plugins/enrich/comparison';
import { anEvent, createTransform, problemsOf } from '../support/plugin';

test('sets, copies and computes on a copy of the event', async () => {
  const { run } = await createTransform(enrich, {
    set: { 'metadata.team': 'platform', metadata: { env: 'prod' }, 'provenance.note': '{{id}}' },
    copy: { 'metadata.none': 'payload.missing', 'metadata.nothing': 'payload.nothing' },
    compute: { 'metadata.ours': "metadata.team === 'platform'", 'payload.deep.critical': 'payload.priority > 8' },
  });
  const original = anEvent({ priority: 9, nothing: null, deep: { a: 1 } });
  const untouched = structuredClone(original);
  expect(run(original).event).toStrictEqual({
    ...original,
    provenance: { platform: 'webhook', note: '{{id}}' },
    payload: { priority: 9, nothing: null, deep: { a: 1, critical: true } },
    metadata: { env: 'prod', team: 'platform', nothing: null, ours: true },
  });
  expect(original).toStrictEqual(untouched);
});

test('never replaces a list or a bare payload to make room for a field', async () => {
  const { run } = await createTransform(enrich, { set: { 'payload.items.seen': true } });
  expect(() => run(anEvent([{ id: 1 }]))).toThrow('cannot write payload.items.seen, since payload is not a map');
  expect(() => run(anEvent('text'))).toThrow('since payload is not a map');
  expect(() => run(anEvent({ items: [1] }))).toThrow('since payload.items is not a map');
  expect(run(anEvent(null)).event.payload).toEqual({ items: { seen: true } });
});

test('chains and overwrites give the same result in any order of keys', async () => {
  const copies = Object.entries({ 'm.z': 'payload.a', 'm.b': 'm.z', 'saved.b': 'payload.b', 'payload.b': 'payload.a' });
  for (const entries of [copies, copies.toReversed()]) {
    const { run } = await createTransform(enrich, { copy: Object.fromEntries(entries) });
    expect(run(anEvent({ a: 1, b: 2 })).event).toMatchObject({ m: { z: 1, b: 1 }, saved: { b: 2 }, payload: { b: 1 } });
  }
});

test('__proto__ and constructor are keys like any other', async () => {
  const { run } = await createTransform(enrich, {
    set: { 'payload.__proto__.admin': true },
    copy: { 'payload.stolen': 'payload.constructor.prototype' },
  });
  const { payload } = run(anEvent()).event;
  expect(JSON.stringify(payload)).toBe('{"__proto__":{"admin":true}}');
  expect([payload.admin, {}.admin]).toEqual([undefined, undefined]);
});

test.each([
  ["x === 'a && b'", ['a && b'], ['a']],
  ['x === open', ['open'], ['Open', ['open']]],
  ['x === true', [true], [false, undefined]],
  ['x===5.0', [5, '5'], [50]],
  ['x !== undefined', [null, 'undefined'], [undefined]],
  ["x === 'undefined'", ['undefined'], [undefined]],
  ['x === null', [null], [0]],
  ['x >= -1.5', [-1.5, 0], [-2, '3', null, undefined]],
  ['x <= 1e3', [1000], [1001]],
  ['x < 1', [0], [1]],
  ['x > 9007199254740992', [new ExactNumber('9007199254740993')], [new ExactNumber('9007199254740992')]],
])('compute %s', (text, holding, others) => {
  expect([...holding, ...others].filter(parseComparison(text).test)).toEqual(holding);
});

test('what cannot work is refused', async () => {
  const compute = { a: 'x == 1', b: "x === 'a' && y === 'b'", c: 'x > y', d: "x === 'open", ok: 'x > ${LIMIT}' };
  const problems = await problemsOf(enrich, { set: { id: 'x', type: 'nope', provenance: null }, compute });
  expect(problems.map(({ path, severity = 'error' }) => `${path[1]} ${severity}`)).toEqual([
    'id warning',
    ...['type', 'provenance', 'a', 'b', 'c', 'd'].map((target) => `${target} error`),
  ]);
});

test('any text is either a comparison that gives a boolean, or a clear error', () => {
  const piece = fc.constantFrom('', ' ', "'", '"', 'a', '.', '-', '+', '1', '9'.repeat(17), 'e', '=', '(', '\n', '>');
  const operator = fc.constantFrom('===', '!==', '>', '<=', '==');
  const near = fc.tuple(fc.constantFrom('a', 'a.b ', 'a.'), operator, fc.array(piece, { maxLength: 4 }));
  const text = fc.oneof(
    fc.string({ unit: 'binary' }),
    near.map((parts) => parts.flat().join('')),
  );
  fc.assert(
    fc.property(text, fc.jsonValue(), (written, value) => {
      let result: unknown;
      try {
        result = parseComparison(written).test(value);
      } catch (error) {
        return error instanceof UserError;
      }
      return typeof result === 'boolean';
    }),
    { numRuns: 3000 },
  );
});
