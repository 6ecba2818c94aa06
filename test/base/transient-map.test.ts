import { expect, test } from 'vitest';
import { TransientMap } from '../../src/base/transient-map';

test('a value is taken once, and the others keep their order', () => {
  const map = new TransientMap();
  for (const key of [3, 1, 2]) map.set(key, `value ${key}`);
  expect([map.take(1), map.take(1), map.get(1), map.get(2)]).toEqual(['value 1', undefined, undefined, 'value 2']);
  expect(map.values()).toEqual(['value 3', 'value 2']);
});
