import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { StateFolder } from '../../src/control/state-folder';
import { createClockedProject } from '../support/daemon';
import { range } from '../support/wiring';
import { MINUTE, pass, projectOf, startReceiver, storedWakes } from './support';

const ROUTES = ['a', 'b', 'c', 'd', 'e'];
const BUDGET_MS = 10 * MINUTE;

const optional = (...values) => fc.constantFrom(undefined, ...values);
const common = { key: optional('{{payload.key}}'), budget: optional('1/10m', '3/10m') };
const policy = fc.oneof(
  fc.record(common),
  {
    weight: 3,
    arbitrary: fc.record({
      ...{ ...common, mode: fc.constant('batch'), max_events: optional(2) },
      ...{ cooldown: optional('2m', '5m', '5m'), wait: optional('1m') },
    }),
  },
  fc.record({ ...common, mode: fc.constant('digest'), max_events: optional(3), schedule: optional('*/7 * * * *') }),
);
const route = fc.record({ wake: policy, kinds: fc.subarray(['x', 'y'], { minLength: 1 }) });
const step = fc.oneof(
  {
    weight: 8,
    arbitrary: fc.record({
      post: fc.array(fc.record({ type: fc.constantFrom('x', 'y'), key: fc.nat(2) }), { minLength: 1, maxLength: 4 }),
    }),
  },
  {
    weight: 5,
    arbitrary: fc.record({ jump: fc.constantFrom(1, MINUTE - 1, MINUTE, 2 * MINUTE, 4 * MINUTE, 31 * MINUTE) }),
  },
  { weight: 1, arbitrary: fc.record({ apply: fc.constantFrom(...ROUTES), to: route }) },
  { weight: 1, arbitrary: fc.record({ crashFor: fc.constantFrom(0, 3 * MINUTE) }) },
  { weight: 1, arbitrary: fc.record({ run: fc.constantFrom(...ROUTES) }) },
);

/** Leaves only what was committed at this instant, as `kill -9` would, whatever the daemon does while it stops. */
function crash(project, downForMs) {
  const { database } = new StateFolder(join(project.dir, '.orgloop'));
  const connection = new DatabaseSync(database);
  connection.prepare('VACUUM INTO ?').run(`${database}.left`);
  connection.close();
  return project.restart(downForMs, () => {
    for (const ending of ['-wal', '-shm']) rmSync(database + ending, { force: true });
    renameSync(`${database}.left`, database);
  });
}

async function check(initial, steps) {
  const receiver = await startReceiver();
  const current = Object.fromEntries(ROUTES.map((name, index) => [name, initial[index]]));
  const files = () => {
    const routes = ROUTES.map((name) => [
      name,
      { when: { source: 'in', kinds: current[name].kinds }, wake: current[name].wake },
    ]);
    return projectOf(receiver, Object.fromEntries(routes));
  };
  const project = await createClockedProject(files());
  const { clock } = project;
  // The model: which events each route admits, and which policies it has had.
  const admitted = Object.fromEntries(ROUTES.map((name) => [name, []]));
  const eras = Object.fromEntries(ROUTES.map((name) => [name, [{ from: clock.now(), ...current[name].wake }]]));
  const change = (name, to) => {
    eras[name].at(-1).until = clock.now();
    eras[name].push({ from: clock.now(), ...to.wake });
    current[name] = to;
  };
  let n = 0;

  for (const { post = [], jump, apply, to, crashFor, run } of steps) {
    for (const body of post) {
      expect((await project.post('in', { ...body, n })).status).toBe(200);
      for (const name of ROUTES) if (current[name].kinds.includes(body.type)) admitted[name].push(n);
      n++;
    }
    if (jump) clock.advance(jump);
    if (apply) {
      change(apply, to);
      await project.apply(files());
    }
    if (crashFor !== undefined) await crash(project, crashFor);
    if (current[run]?.wake.mode === 'digest') await project.api().run({ route: run });
  }
  await pass(project, MINUTE);
  // Whatever still waits must come out once nothing holds it back.
  for (const name of ROUTES) change(name, { ...current[name], wake: {} });
  await project.apply(files());
  await project.settle();

  const stored = await storedWakes(project);
  for (const name of ROUTES) {
    const wakes = stored[name] ?? [];
    expect(wakes.flatMap(({ ns }) => ns).sort((a, b) => a - b)).toEqual(admitted[name]);
    expect(receiver.wakes(name)).toEqual(expect.arrayContaining(wakes.map(({ ns }) => ns)));
    const during = (from, until) => eras[name].filter((era) => era.from <= until && (era.until ?? until) >= from);
    for (const [index, { createdAt: at, key, ns }] of wakes.entries()) {
      const earlier = wakes.slice(0, index);
      const previous = earlier.findLast((wake) => wake.key === key)?.createdAt;
      if (previous !== undefined) {
        const cooldowns = during(previous, at).map(({ cooldown = '0' }) => Number.parseInt(cooldown, 10) * MINUTE);
        expect(at - previous).toBeGreaterThanOrEqual(Math.min(...cooldowns));
      }
      const budgets = during(at - BUDGET_MS, at).map(({ budget }) => Number(budget?.[0] ?? Number.POSITIVE_INFINITY));
      expect(earlier.filter(({ createdAt }) => createdAt > at - BUDGET_MS).length).toBeLessThan(Math.max(...budgets));
      const sizes = during(at, at).map(({ mode, max_events = 500 }) => (mode ? max_events : 1));
      expect(ns.length).toBeLessThanOrEqual(Math.max(...sizes));
    }
  }
}

const exactly = (arbitrary, length) => fc.array(arbitrary, { minLength: length, maxLength: length });

// A seed a test rather than `fc.assert`, so that each daemon is stopped before the next starts.
test.each(range(Number(process.env.PROPERTY_RUNS ?? 4)))(
  'through applies, crashes and clock jumps, each admitted event is in one wake and no limit is exceeded (seed %i)',
  (seed) =>
    check(
      ...fc.sample(fc.tuple(exactly(route, ROUTES.length), exactly(step, 70)), { seed, numRuns: 1, unbiased: true })[0],
    ),
);
