import fc from 'fast-check';
import { expect, test } from 'vitest';
import { rateLimit } from '../../src/plugins/rate-limit';
import { createClockedProject } from '../support/daemon';
import { startServer } from '../support/http';
import { anEvent, createTransform } from '../support/plugin';

test('defers an event over the limit until there is room, for each key apart', async () => {
  const { run, clock } = await createTransform(rateLimit, { rate: '2/1m', key: '{{payload.author}}' });
  const from = (author) => run(anEvent({ author }));
  expect(from('ann').action).toBe('pass');
  clock.advance(20_000);
  expect([from('ann').action, from('bob').action]).toEqual(['pass', 'pass']);
  expect(from('ann')).toEqual({
    action: 'defer',
    ms: 40_000,
    reason: 'over the limit of 2/1m for this {{payload.author}}; there is room in 40s',
  });
  clock.advance(40_000);
  expect([from('ann').action, from('ann').action]).toEqual(['pass', 'defer']);
});

test.each(['drop', 'hold'])('can %s instead', async (action) => {
  const { run } = await createTransform(rateLimit, { rate: '1/1h', action });
  expect([run(anEvent()).action, run(anEvent()).action]).toEqual(['pass', action]);
});

test('no period ever holds more than the limit, and a deferral ends with room', async () => {
  const gaps = fc.array(fc.nat(400), { minLength: 60, maxLength: 120 });
  await fc.assert(
    fc.asyncProperty(fc.integer({ min: 1, max: 12 }), gaps, async (limit, waits) => {
      const { run, clock } = await createTransform(rateLimit, { rate: `${limit}/2s` });
      const passed = waits.map((wait) => {
        clock.advance(wait);
        const { ms } = run(anEvent());
        if (ms !== undefined) {
          clock.advance(ms);
          expect(run(anEvent()).action).toBe('pass');
        }
        return clock.now();
      });
      expect(passed.filter((at, index) => at - passed[index - limit] < 2000)).toEqual([]);
    }),
    { numRuns: 30 },
  );
});

test('after downtime, overdue and fresh events share one period', async () => {
  const agent = await startServer();
  const project = await createClockedProject({
    'orgloop.yaml': {
      sources: [{ id: 'in', connector: 'webhook' }],
      actors: [{ id: 'agent', connector: 'webhook', config: { url: agent.url } }],
      transforms: [{ name: 'paced', type: 'package', package: 'rate-limit', config: { rate: '2/1h' } }],
      routes: [{ name: 'work', when: { source: 'in' }, transforms: [{ ref: 'paced' }], then: { actor: 'agent' } }],
    },
  });
  const passedAfter = async (posts) => {
    for (let n = 0; n < posts; n++) await project.post('in', {});
    await project.settle();
    return agent.accepted().length;
  };
  expect(await passedAfter(4)).toBe(2);
  await project.restart(5 * 3_600_000);
  expect([await passedAfter(0), await passedAfter(2)]).toEqual([4, 4]);
  project.clock.advance(3_600_000);
  expect(await passedAfter(0)).toBe(6);
});
