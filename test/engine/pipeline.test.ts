import fc from 'fast-check';
import { expect, test } from 'vitest';
import { jobFor, runTransforms } from '../../src/engine/pipeline';
import { Routing } from '../../src/engine/routing';
import { takeTurn } from '../../src/engine/turn';
import { createDedup } from '../../src/plugins/dedup/dedup';
import { createRateLimit } from '../../src/plugins/rate-limit/rate-limit';
import { range } from '../support/wiring';
import { aMemoryStore, aRoute, aStep, aStoredEvent, runToEnd, START } from './support';

const dedup = (name = 'dedup') => aStep(name, createDedup({ key: ['payload.id'], window: '1h' }, { written: {} }));
const limit = (rate, action = 'defer', name = 'limit') =>
  aStep(name, createRateLimit({ rate, action }, { written: { rate } }));

/** Outside code that notes each run in `runs`, drops the events that name it, and signs the others. */
function script(name, runs, more = {}) {
  async function apply(event) {
    runs.push(`${name} ${event.payload.n}`);
    if (event.payload.droppedBy === name) return { action: 'drop', reason: 'it was asked to' };
    return { action: 'pass', event: { ...event, payload: { ...event.payload, [name]: true } } };
  }
  return aStep(name, { apply, ...more }, { external: true });
}

const numbered = (count) => range(count).map((n) => aStoredEvent(n + 1, { n, id: n }));
const woken = (outcomes) =>
  outcomes
    .filter(({ state }) => state === 'woken')
    .map(({ transformed, stored }) => (transformed ?? stored).event.payload);

test('a batch runs the same scripts and admits the same events, in order, as one event at a time', async () => {
  const kinds = fc.array(fc.constantFrom('script', 'dedup', 'roomy', 'tight'), { minLength: 1, maxLength: 5 });
  const payload = fc.record({ id: fc.nat(5), droppedBy: fc.constantFrom('', '', 's0', 's1', 's2', 's3') });
  await fc.assert(
    fc.asyncProperty(kinds, fc.array(payload, { maxLength: 24, size: 'max' }), async (chain, payloads) => {
      const events = payloads.map((each, n) => aStoredEvent(n + 1, { ...each, n }));
      async function run(atOnce) {
        const runs = [];
        const steps = chain.map((kind, position) => {
          const name = `s${position}`;
          if (kind === 'script') return script(name, runs);
          return kind === 'dedup' ? dedup(name) : limit(kind === 'roomy' ? '1000/1h' : '3/1h', 'drop', name);
        });
        const outcomes = await runToEnd(aRoute({ steps }), events, atOnce);
        return { runs: runs.sort(), woken: woken(outcomes) };
      }
      expect(await run(8)).toEqual(await run(1));
    }),
    { numRuns: 300 },
  );
});

test('a limit that is not reached lets the scripts behind it run side by side', async () => {
  const runs = [];
  const route = aRoute({ steps: [limit('1000/1h'), script('a', runs)] });
  await runTransforms(
    numbered(8).map((stored) => jobFor(stored, route, 1)),
    aMemoryStore(),
  );
  expect(runs).toHaveLength(8);
});

test('a deferred event keeps what a script made of it, while a step that depends on the moment is asked again', async () => {
  const runs = [];
  const asked = [];
  const steps = [script('gate', asked, { asksAgain: true }), script('a', runs), limit('1/1m'), script('b', runs)];
  const outcomes = await runToEnd(aRoute({ steps }), numbered(10), 8);
  expect(woken(outcomes)).toEqual(range(10).map((n) => ({ n, id: n, gate: true, a: true, b: true })));
  expect(runs).toHaveLength(20);
  expect(asked.filter((run) => run === 'gate 9').length).toBeGreaterThan(1);
});

test('events behind a limit come due together, however long their scripts took', async () => {
  const route = aRoute({ steps: [script('a', []), limit('1/1m')] });
  const store = aMemoryStore();
  const dueAts = [];
  for (const [index, stored] of numbered(3).entries()) {
    const jobs = [{ ...jobFor(stored, route, 1), judgedAt: START + 1000 * index }];
    await runTransforms(jobs, store);
    const { outcomes, memories } = await takeTurn(new Routing(1, 8, [route]), store, START + 1100 * index, jobs);
    for (const [key, memory] of memories) store.memories.set(key, memory);
    dueAts.push(outcomes[0].dueAt);
  }
  expect(dueAts).toEqual([undefined, START + 60_000, START + 60_000]);
});

test('what a script decided under another revision is not kept', async () => {
  const runs = [];
  const route = aRoute({ steps: [script('a', runs)] });
  const earlier = [{ transform: 'a', action: 'pass', serial: 1 }];
  const jobs = numbered(2).map((stored, index) => ({ ...jobFor(stored, route, index + 1), earlier }));
  await runTransforms(jobs, aMemoryStore());
  expect(runs).toEqual(['a 1']);
});

test('nothing overtakes an event that a step wants to see again at once', async () => {
  let calls = 0;
  const apply = () => (calls++ === 1 ? { action: 'defer', ms: 0, reason: 'once more' } : { action: 'pass' });
  const outcomes = await runToEnd(aRoute({ steps: [aStep('jq', { apply })] }), numbered(4), 8);
  expect(woken(outcomes).map(({ n }) => n)).toEqual([0, 1, 2, 3]);
});
