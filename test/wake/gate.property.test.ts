// Random routes run in a daemon and in the simulator side by side, and both are held against a model of the manual.
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { Gate } from '../../src/engine/gate/gate';
import { revisionOf, simulatedGraph } from '../../src/engine/simulation/simulated-graph';
import { Simulator } from '../../src/engine/simulation/simulator';
import { builtIns } from '../../src/generated/plugins';
import { untilOf } from '../../src/graph/reason';
import { Catalog } from '../../src/sdk/catalog';
import { createClockedProject } from '../support/daemon';
import { startServer } from '../support/http';
import { range } from '../support/wiring';
import { projectOf } from './support';

// Distinct primes, so that two things seldom come due at the same moment, when a real daemon may take either first.
const SECONDS = { budget: 421, rate: 181, breaker: 149, cooldown: 127, limit: 97, retry: 67 };
const MOST_ATTEMPTS = 3;
const NAMES = ['a', 'b', 'c', 'd', 'e', 'f'];

const sometimes = (...values) => fc.constantFrom(undefined, ...values);
const routeShape = fc.record({
  steps: fc.shuffledSubarray(['script', 'dedup', 'limit']),
  keys: fc.constantFrom(0, 1, 3),
  batches: fc.constantFrom(false, false, true),
  concurrency: fc.constantFrom(1, 2, 3),
  budget: sometimes(undefined, 2, 3),
  rate: sometimes(undefined, 1, 2),
  threshold: sometimes(1, 2),
  fails: fc.boolean(),
  pause: sometimes('actor', 'route'),
});
const step = fc.record({
  afterMs: fc.integer({ min: 1, max: 12_000 }),
  route: fc.constantFrom(...NAMES),
  togglesPause: fc.constantFrom(false, false, false, false, false, true),
  key: fc.nat(2),
  isRepeat: fc.constantFrom(false, false, false, true),
  failures: fc.constantFrom(0, 0, 1, 2, MOST_ATTEMPTS),
  replyMs: fc.integer({ min: 1, max: 90_000 }),
  isStranger: fc.constantFrom(false, false, false, false, false, false, true),
});

/** Which key gets a free slot first is not promised, nor the order of retries that a route's own limits hold back. */
function hasOneOrder({ keys, concurrency, fails, pause, rate, budget, threshold }) {
  return keys === 1 || (keys <= concurrency && pause !== 'route' && !(fails && (rate || budget || threshold)));
}

function filesFor(receiver, shapes) {
  const routeOf = ({ steps, keys, batches, budget, rate, threshold }) => ({
    transforms: steps.map((ref) => ({ ref })),
    wake: {
      approval: 'strangers',
      key: keys > 0 ? '{{payload.key}}' : undefined,
      budget: budget && `${budget}/${SECONDS.budget}s`,
      ...(batches && { mode: 'batch', cooldown: `${SECONDS.cooldown}s` }),
    },
    then: {
      delivery: {
        max_rate: rate && `${rate}/${SECONDS.rate}s`,
        circuit_breaker: threshold && { failure_threshold: threshold, cooldown: `${SECONDS.breaker}s` },
        retry: { backoff: 'fixed', initial_delay: `${SECONDS.retry}s`, max_attempts: MOST_ATTEMPTS },
      },
    },
  });
  const files = projectOf(receiver, Object.fromEntries(NAMES.map((name) => [name, routeOf(shapes[name])])), {
    transforms: [
      { name: 'script', type: 'script', script: 'pass.sh' },
      { name: 'dedup', package: 'dedup', config: { key: ['payload.subject'], window: '1d' } },
      { name: 'limit', package: 'rate-limit', config: { rate: `3/${SECONDS.limit}s` } },
    ],
  });
  for (const actor of files['orgloop.yaml'].actors)
    Object.assign(actor, { concurrency: shapes[actor.id].concurrency, timeout: '1d' });
  return { ...files, 'pass.sh': '#!/bin/sh\ncat\n' };
}

/** The limit that keeps a wake from starting, worked out from nothing but the attempts that its actor has seen. */
function expectedReason({ budget, rate, threshold, concurrency }, attempts, { id, isPaused, isBehind }, now) {
  const open = attempts.filter(({ endsAt }) => endsAt > now);
  if (open.some((attempt) => attempt.id === id)) return 'running';
  if (isPaused) return 'paused';
  if (isBehind) return 'key';

  const ended = attempts.filter(({ endsAt }) => endsAt <= now).sort((a, b) => a.endsAt - b.endsAt);
  const failuresInARow = ended.slice(ended.findLastIndex(({ fails }) => !fails) + 1);
  const openedAt = failuresInARow[(threshold ?? 5) - 1]?.endsAt;
  const lastTrialAt = attempts.findLast(({ at }) => at >= openedAt)?.at;
  const counted = attempts.filter(({ fails, endsAt }) => !fails || endsAt > now);
  const ends = {
    budget: budget && counted.at(-budget)?.at + SECONDS.budget * 1000,
    rate: rate && attempts.at(-rate)?.at + SECONDS.rate * 1000,
    breaker: threshold ? (lastTrialAt ?? openedAt) + SECONDS.breaker * 1000 : lastTrialAt + 1000,
    retry: ended.findLast((attempt) => attempt.id === id)?.endsAt + SECONDS.retry * 1000,
  };
  const [last] = Object.entries(ends)
    .filter(([, until]) => until > now)
    .sort(([, a], [, b]) => b - a);
  return last?.[0] ?? (open.length >= concurrency ? 'concurrency' : undefined);
}

/** How an actor answers: as the first event of the wake says. `attempts` are those that it has seen before. */
function attemptAt(attempts, id, payloads, now) {
  const [{ key, failures, replyMs }] = payloads;
  const fails = attempts.filter((attempt) => attempt.id === id).length < failures;
  return { id, key, ns: payloads.map(({ n }) => n), at: now, endsAt: now + replyMs, fails };
}

async function startSimulator(project, payloadOf) {
  const plugins = new Catalog(builtIns());
  const simulated = await simulatedGraph(revisionOf((await project.api().state()).graph), {
    lookup: () => undefined,
    definitionOf: ({ kind, plugin }) => plugins.find(kind, plugin),
    contextFor: ({ name }) => ({
      name,
      projectDir: project.dir,
      dataDir: join(project.dir, 'simulated', name),
      clock: project.clock,
      env: () => project.env,
    }),
  });
  onTestFinished(simulated.close);
  const attempts = Object.fromEntries(NAMES.map((name) => [name, []]));
  const nameOf = ({ route }) => simulated.routing.routes.get(route).name;
  const simulator = new Simulator(simulated, {
    observe() {},
    delivered() {},
    reply(wake, now) {
      const attempt = attemptAt(attempts[nameOf(wake)], wake.id, wake.events.map(payloadOf), now);
      attempts[nameOf(wake)].push(attempt);
      return { status: attempt.fails ? 'retry' : 'delivered', ms: attempt.endsAt - now };
    },
  });
  return { simulator, attempts, nameOf, uidOf: (address) => simulated.revision.uids.get(address) };
}

/** Returns the reasons that came up. */
async function check(shapes, steps) {
  const attempts = Object.fromEntries(NAMES.map((name) => [name, []]));
  const paused = new Set();
  const isPaused = (name) => paused.has(`${shapes[name].pause}.${name}`);
  const forbidden = [];
  const approved = new Set();
  const receiver = await startServer(({ url, headers, json: { event, events = [event] } }) => {
    const name = url.slice(1);
    const own = attempts[name];
    const id = headers['idempotency-key'];
    const now = clock.now();
    const payloads = events.map(({ payload }) => payload);
    const attempt = attemptAt(own, id, payloads, now);
    const isBehind = shapes[name].keys > 0 && own.some(({ key, endsAt }) => key === attempt.key && endsAt > now);
    const reason = expectedReason(shapes[name], own, { id, isPaused: isPaused(name), isBehind }, now);
    if (reason) forbidden.push({ name, attempt, reason });
    if (payloads.some(({ isStranger }) => isStranger) && !approved.has(id)) forbidden.push({ name, attempt });
    own.push(attempt);
    return new Promise((resolve) => clock.after(attempt.endsAt - now, () => resolve(attempt.fails ? 500 : 200)));
  });
  const project = await createClockedProject(filesFor(receiver, shapes));
  const { clock } = project;
  const api = project.api();
  const payloads = [];
  const twin = await startSimulator(project, (n) => payloads[n]);
  const reasons = new Set();

  /** Compares all three at this moment, and returns when something next happens. */
  async function compare() {
    const now = clock.now();
    const open = () => Object.values(attempts).flatMap((own) => own.filter(({ endsAt }) => endsAt > now));
    await project.settle((item) => open().some(({ id }) => id === item.id));
    await twin.simulator.advance(now);
    const items = await api.queue({ states: ['pending', 'waiting', 'queued'], limit: 1000 });
    for (const name of NAMES) {
      const shape = shapes[name];
      const queued = items.filter(({ route, state }) => route === name && state === 'queued');
      const expected = queued.map(({ id, key }, index) => {
        const isBehind = (shape.keys > 0 || shape.batches) && queued.slice(0, index).some((each) => each.key === key);
        return expectedReason(shape, attempts[name], { id, isPaused: isPaused(name), isBehind }, now);
      });
      const context = `route ${name}, ${JSON.stringify(shape)}`;
      const given = queued.map(({ wait }) => wait?.code);
      expect(given, context).toEqual(expected);
      for (const code of given) reasons.add(code);
      if (!hasOneOrder(shape)) continue;
      const simulated = [...twin.simulator.queued(now)].filter(([wake]) => twin.nameOf(wake) === name);
      const codes = simulated.map(([, wait]) => wait?.code);
      expect(codes, context).toEqual(expected);
    }
    const times = items.map(({ wait, dueAt }) => (wait ? untilOf(wait) : dueAt));
    return Math.min(...[...times, ...open().map(({ endsAt }) => endsAt)].filter((at) => at > now));
  }

  /** Stops at every moment on the way at which something happens. */
  async function passUntil(until) {
    for (let at = await compare(); at < until; at = await compare()) clock.advance(at - clock.now());
    if (Number.isFinite(until)) clock.advance(until - clock.now());
  }

  async function setPaused(name, isNowPaused) {
    const address = `${shapes[name].pause}.${name}`;
    if (isNowPaused) paused.add(address);
    else paused.delete(address);
    await api.pause({ address, paused: isNowPaused });
    await twin.simulator.setPaused(new Set([...paused].map(twin.uidOf)), clock.now());
  }

  for (const { afterMs, route: name, togglesPause, key, isRepeat, failures, replyMs, isStranger } of steps) {
    await passUntil(clock.now() + afterMs);
    const { pause, keys, fails } = shapes[name];
    if (togglesPause && pause) {
      await setPaused(name, !isPaused(name));
      continue;
    }
    const n = payloads.length;
    payloads.push({
      n,
      key: key % (keys || 1),
      subject: isRepeat ? -1 : n,
      failures: fails ? failures : 0,
      replyMs,
      isStranger,
    });
    const provenance = { platform: 'test', author_type: isStranger ? 'external' : 'team_member' };
    await api.emit({ source: name, events: [{ provenance, payload: payloads[n] }] });
    const [{ event, at, bytes }] = await api.events({ limit: 1 });
    await twin.simulator.feed([{ seq: n, at, event, bytes, hops: 0, source: twin.uidOf(`source.${name}`) }]);
  }
  await passUntil(clock.now() + 1);
  for (const name of NAMES.filter(isPaused)) await setPaused(name, false);
  await passUntil(Number.POSITIVE_INFINITY);

  // So far the model has seen no stranger's wake, so none has held back another. Now they all join their queues.
  for (const { id, wait } of await api.queue({ states: ['unapproved'], limit: 1000 })) {
    reasons.add(wait.code);
    approved.add(id);
    await api.decide({ id, verdict: 'approved', shown: (await api.approvalRequest({ id })).digest });
  }
  for (const name of NAMES) await twin.simulator.decide(twin.uidOf(`route.${name}`), 'approved', clock.now());
  await passUntil(Number.POSITIVE_INFINITY);
  await twin.simulator.advance();

  expect(forbidden).toEqual([]);
  expect(await api.queue({ states: ['pending', 'waiting', 'queued'], limit: 1 })).toEqual([]);
  for (const name of NAMES) {
    const shape = shapes[name];
    const inOrder = (own) =>
      own
        .map(({ key, ns, at }) => ({ key, ns, at: hasOneOrder(shape) ? at : 0 }))
        .sort((a, b) => a.key - b.key || a.at - b.at || (shape.keys > 0 ? 0 : a.ns[0] - b.ns[0]));
    const started = inOrder(attempts[name]);
    expect(started, `route ${name}, ${JSON.stringify(shape)}`).toEqual(inOrder(twin.attempts[name]));
    // A later event may pass one that the rate-limit step has deferred.
    if (shape.keys === 0 || shape.steps.includes('limit')) continue;
    const unasked = started.filter(({ ns }) => !ns.some((n) => payloads[n].isStranger));
    expect(unasked).toEqual(unasked.toSorted((a, b) => a.key - b.key || a.ns[0] - b.ns[0]));
  }
  return reasons;
}

const exactly = (arbitrary, length) => fc.array(arbitrary, { minLength: length, maxLength: length });
const seen = new Set();

// A seed a test rather than `fc.assert`, so that each daemon is stopped before the next starts.
test.each(range(Number(process.env.PROPERTY_RUNS ?? 2)))(
  'the daemon and the simulator start the same wakes, in keyed order, and give the true reason for each wait (seed %i)',
  async (seed) => {
    const scenario = fc.tuple(exactly(routeShape, NAMES.length), exactly(step, 60));
    const [[routes, steps]] = fc.sample(scenario, { seed, numRuns: 1, unbiased: true });
    // Which events share a batch depends on when earlier wakes ran.
    const shapes = routes.map((shape) => ({ ...shape, batches: shape.batches && hasOneOrder(shape) }));
    const byName = Object.fromEntries(NAMES.map((name, index) => [name, shapes[index]]));
    for (const code of await check(byName, steps)) seen.add(code);
  },
);

test('those seeds met every reason to wait', () => {
  expect([...seen].sort()).toEqual([
    'approval',
    'breaker',
    'budget',
    'concurrency',
    'key',
    'paused',
    'rate',
    'retry',
    'running',
  ]);
});

test('an actor waits exactly while its runs of the last span have cost its spend, however often each is charged', () => {
  const spend = { usd: 1, perMs: 100 };
  const charge = fc.record({ afterMs: fc.nat(30), run: fc.nat(15), cents: fc.integer({ min: 1, max: 60 }) });
  const property = fc.property(fc.array(charge, { maxLength: 40 }), (charges) => {
    const gate = new Gate();
    gate.follow({ routes: new Map(), actors: new Map([[1, { name: 'a', concurrency: 1, spend }]]) }, 0);
    const runs = new Map();
    const centsAt = (at) =>
      [...runs.values()].reduce((sum, run) => sum + (run.at + spend.perMs > at ? run.cents : 0), 0);
    let now = 1000;
    for (const { afterMs, run, cents } of charges) {
      now += afterMs;
      // Runs end in another order than they began in.
      const { at = now - cents, cents: earlier = 0 } = runs.get(run) ?? {};
      runs.set(run, { at, cents: Math.max(cents, earlier) });
      gate.charge(1, { id: `${run}`, at, usd: cents / 100 }, now);
      const until = range(spend.perMs + 1, now).find((time) => centsAt(time) < 100);
      expect(gate.reasonForRoute(1, 2, now)).toEqual(
        until > now ? expect.objectContaining({ code: 'spend', until }) : undefined,
      );
      expect(gate.spendLeft(1, now)).toBe(Math.max(0, 100 - centsAt(now)) / 100);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
