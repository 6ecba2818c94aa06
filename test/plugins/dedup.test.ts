import { expect, test } from 'vitest';
import { parseJson } from '../../src/base/json';
import { dedup } from '../../src/plugins/dedup';
import { anEvent, createTransform } from '../support/plugin';

async function actions(config, payloads) {
  const { run } = await createTransform(dedup, config);
  return payloads.map((payload) => run(anEvent(parseJson(payload))).action).join(' ');
}

test('drops a repeat within the window, which repeats do not extend', async () => {
  const { run, clock } = await createTransform(dedup, { key: ['source', 'payload.pr'], window: '5m' });
  const first = anEvent({ pr: 7, text: 'a' });
  expect(run(first).action).toBe('pass');
  clock.advance(299_000);
  expect(run(anEvent({ pr: '7', text: 'b' })).reason).toBe(
    `duplicate of ${first.id}, which passed 4m 59s earlier with the same source, payload.pr`,
  );
  clock.advance(1000);
  expect(run(anEvent({ pr: 7 })).action).toBe('pass');
});

test('with no key, the content decides, whatever the order of its keys', async () => {
  expect(await actions({ window: '1h' }, ['{"a":1,"b":2}', '{"b":2,"a":1}', '{"a":2,"b":2}'])).toBe('pass drop pass');
  const { run } = await createTransform(dedup);
  const others = [{}, { source: 'b' }, { type: 'actor.stopped' }, { provenance: { platform_event: 'closed' } }];
  expect(others.map((more) => run(anEvent({}, more)).action)).toEqual(['pass', 'pass', 'pass', 'pass']);
});

test.each([
  ['a missing, null or empty field', ['{"n":1}', '{"n":2}', '{"a":null,"b":1}', '{"a":"","b":1,"n":3}']],
  ['maps', ['{"a":{"x":1},"b":1}', '{"a":{"x":2},"b":1}']],
  ['long ids', ['{"a":9007199254740992,"b":1}', '{"a":9007199254740993,"b":1}']],
  ['values that run together', ['{"a":"x","b":"1:y"}', '{"a":"x1:","b":"y"}']],
  ['__proto__', ['{"__proto__":1}', '{"__proto__":2}']],
])('%s never merge distinct events, and still merge repeats', async (_name, payloads) => {
  const expected = [...payloads.map(() => 'pass'), ...payloads.map(() => 'drop')].join(' ');
  expect(await actions({ fields: ['payload.a', 'payload.b'] }, [...payloads, ...payloads])).toBe(expected);
});

test('keys that were cut in the middle of different characters stay distinct', async () => {
  expect(await actions({ key: ['payload.k'] }, ['{"k":"\\ud83d"}', '{"k":"\\ud83e"}'])).toBe('pass pass');
});

test('equal values under different keys are different identities', async () => {
  const event = anEvent({ review: 1, run: 1 });
  const keyOf = async (field) => (await createTransform(dedup, { key: [field] })).plugin.memoryKey(event);
  expect(await keyOf('payload.review')).not.toBe(await keyOf('payload.run'));
});
