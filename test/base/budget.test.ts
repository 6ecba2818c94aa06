import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Budget } from '../../src/base/budget';

const perMs = 1000;

test('a budget is never passed, and refuses only within a step of its count, however often it is stored', () => {
  const bursts = fc.array(fc.tuple(fc.nat(700), fc.nat(600)), { maxLength: 12 });
  const property = fc.property(fc.integer({ min: 1, max: 1000 }), bursts, (count, each) => {
    let [now, budget, times] = [perMs, new Budget({ count, perMs }), []];
    for (const [gap, wanted] of each) {
      now += gap;
      budget = new Budget({ count, perMs }, JSON.parse(JSON.stringify(budget.spent(now))));
      const allowed = budget.allowance(now, wanted);
      let made = 0;
      for (; made < wanted && budget.freeAt <= now; made++) budget.spend(now);
      times = [...times.filter((time) => time > now - perMs), ...Array(made).fill(now)];
      expect(made).toBe(allowed);
      expect(times.length).toBeLessThanOrEqual(count);
      if (made < wanted) expect(times.length).toBeGreaterThan(count - Math.ceil(count / 200));
    }
  });
  fc.assert(property, { seed: 7, numRuns: 300 });
});

test('a large budget is stored in little room, whatever the order of its times', () => {
  const budget = new Budget({ count: 100_000, perMs: 3_600_000 });
  for (let n = 0; n < 100_000; n++) budget.spend(n + ((n * 7919) % 2000));
  expect(budget.spent(102_000).length).toBeLessThanOrEqual(400);
  expect(budget.freeAt).toBeGreaterThanOrEqual(3_600_000);
  expect(budget.freeAt).toBeLessThan(3_603_000);
});
