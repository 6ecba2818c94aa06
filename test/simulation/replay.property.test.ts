import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createClockedProject } from '../support/daemon';
import { range } from '../support/wiring';
import { MINUTE, pass, projectOf, startReceiver, storedWakes } from '../wake/support';

const ROUTES = 14;
const builtIn = (name, plugin, config) => ({ name, type: 'package', package: plugin, config });
const transforms = [
  builtIn('once', 'dedup', { key: ['payload.key', 'payload.size'], window: '4m' }),
  builtIn('large', 'filter', { jq: '.payload.size > 0' }),
  builtIn('paced', 'rate-limit', { rate: '3/3m', action: 'defer' }),
  { name: 'odd', type: 'script', script: 'odd.sh' },
];
const SCRIPT = '#!/bin/sh\nsed -n \'/"key":1/!s/"key":0/"key":2/p\'\n';

const optional = (...values) => fc.constantFrom(undefined, ...values);
const common = { key: optional('{{payload.key}}'), budget: optional(undefined, '2/5m', '5/3m') };
const route = fc.record({
  when: fc.record({ source: fc.constant('in'), kinds: optional(['x']), filter: optional({ 'payload.key': [0, 1] }) }),
  transforms: fc
    .shuffledSubarray(['once', 'large', 'paced'], { maxLength: 3 })
    .map((all) => all.map((ref) => ({ ref }))),
  wake: fc.oneof(
    fc.record(common),
    fc.record({ ...common, mode: fc.constant('batch'), cooldown: optional('2m', '5m'), max_events: optional(3) }),
    fc.record({ ...common, mode: fc.constant('batch'), wait: fc.constant('2m'), max_wait: optional('3m') }),
    fc.record({ ...common, mode: fc.constant('digest'), schedule: optional('*/7 * * * *'), max_events: optional(4) }),
  ),
});
const event = fc.record({ type: fc.constantFrom('x', 'y'), key: fc.nat(2), size: fc.nat(3) });
const minute = fc.oneof(fc.constant([]), fc.array(event, { minLength: 1, maxLength: 5 }));
const exactly = (arbitrary, length) => fc.array(arbitrary, { minLength: length, maxLength: length });

test.each(range(Number(process.env.PROPERTY_RUNS ?? 3)))(
  'replay counts what the daemon did (seed %i)',
  async (seed) => {
    const [[routes, minutes]] = fc.sample(fc.tuple(exactly(route, ROUTES), exactly(minute, 30)), {
      seed,
      numRuns: 1,
      unbiased: true,
    });
    const receiver = await startReceiver();
    const scripted = {
      when: { source: 'in' },
      transforms: [{ ref: 'odd' }],
      wake: { mode: 'batch', cooldown: '3m', key: '{{payload.key}}' },
    };
    /** Each route takes the settings of the one `shift` places on. */
    const files = (shift) => {
      const shifted = routes.map((_, index) => [`r${index}`, routes[(index + shift) % ROUTES]]);
      return { ...projectOf(receiver, { ...Object.fromEntries(shifted), scripted }, { transforms }), 'odd.sh': SCRIPT };
    };
    const project = await createClockedProject(files(0));
    for (const events of minutes) {
      for (const body of events) await project.post('in', body);
      await pass(project, MINUTE);
    }

    const [stored, backlog] = [await storedWakes(project), await project.api().backlog()];
    const really = (name) => {
      const { waiting = 0, pending = 0 } = backlog.routes.find((each) => each.route === name) ?? {};
      return { wakes: stored[name]?.length ?? 0, waiting: waiting + pending, unknown: 0 };
    };
    project.write(files(1));
    const { replay } = await project.json('plan', '--replay', '1d');
    expect(replay.events).toBe(minutes.flat().length);
    expect(Object.fromEntries(replay.routes.map(({ name, ...sides }) => [name, sides]))).toEqual({
      ...Object.fromEntries(
        range(ROUTES).map((n) => [`r${n}`, { before: really(`r${n}`), after: really(`r${(n + 1) % ROUTES}`) }]),
      ),
      scripted: { before: really('scripted'), after: really('scripted') },
    });
    expect(really('scripted').wakes).toBeGreaterThan(0);
  },
);
