import { expect, test } from 'vitest';
import { parseRate } from '../../src/base/units';
import { Gate } from '../../src/engine/gate/gate';
import { nextTryAt } from '../../src/engine/gate/retry';
import { BEHIND, MAIN_QUEUE } from '../../src/graph/queue';
import { range } from '../support/wiring';

const SECOND = 1000;
const MINUTE = 60_000;
const HOUR = 3_600_000;
const START = Date.UTC(2030, 0, 7);
const AGENT = 1;
const OTHER_AGENT = 2;
const MAIN = 11;
const OTHER = 12;
const FAILED = { kind: 'failed', error: 'HTTP 500' };
const ANSWERED = { kind: 'answered' };

function rulesOf({ concurrency = 4, budget, delivery, actor = AGENT, route = MAIN } = {}) {
  const policy = { budget: budget && parseRate(budget) };
  return {
    actors: new Map([[actor, { name: 'agent', concurrency }]]),
    routes: new Map([
      [route, { name: 'main', actor, policy, spec: { then: { delivery } } }],
      [OTHER, { name: 'other', actor, policy: {}, spec: { then: {} } }],
    ]),
  };
}

let made = 0;
const aWake = (more = {}) => ({
  seq: ++made,
  actor: AGENT,
  route: MAIN,
  queue: MAIN_QUEUE,
  orderKey: null,
  dueAt: 0,
  ...more,
});

/** A gate with a clock of its own. `attempt` starts a wake that the gate must allow, and gives a way to end it. */
function gateWith(options) {
  const gate = new Gate();
  gate.follow(rulesOf(options), START);
  const rig = {
    gate,
    now: START,
    wait: (more) => gate.reasonToWait(aWake(more), rig.now),
    attempt(more) {
      const wake = aWake(more);
      expect(gate.reasonToWait(wake, rig.now)).toBeUndefined();
      gate.start(wake, rig.now);
      expect(gate.reasonToWait(wake, rig.now)).toEqual({ code: 'running' });
      return (answer = ANSWERED) => {
        gate.end(wake, answer, rig.now);
        return gate.release(wake, answer === ANSWERED, rig.now);
      };
    },
  };
  return rig;
}

test('concurrency counts the attempts of all routes to an actor', () => {
  const { gate, wait, attempt } = gateWith({ concurrency: 2 });
  const end = attempt();
  expect(gate.room(AGENT, MAIN_QUEUE, START)).toBe(1);
  attempt({ route: OTHER });
  expect(wait()).toEqual({ code: 'concurrency', actor: 'agent', limit: 2 });
  end();
  expect(wait()).toBeUndefined();
});

test('a pause holds back its route or its whole actor, and comes before any other reason', () => {
  const { gate, wait } = gateWith();
  gate.paused = new Set([MAIN]);
  expect(wait({ dueAt: BEHIND })).toEqual({ code: 'paused', address: 'route.main' });
  expect(wait({ route: OTHER })).toBeUndefined();
  expect(gate.needsOwnQueue(MAIN, START)).toBe(true);
  gate.paused = new Set([AGENT]);
  expect(wait({ route: OTHER })).toEqual({ code: 'paused', address: 'actor.agent' });
});

test('a key is taken from the start of an attempt until its result is stored', () => {
  const { gate, wait } = gateWith();
  const wake = aWake({ orderKey: '11:a' });
  gate.start(wake, START);
  gate.end(wake, ANSWERED, START);
  expect(wait({ orderKey: '11:a' })).toEqual({ code: 'key' });
  expect(wait({ orderKey: '11:b' })).toBeUndefined();
  gate.release(wake, true, START);
  expect(wait({ orderKey: '11:a' })).toBeUndefined();
  expect(wait({ orderKey: '11:a', dueAt: BEHIND })).toEqual({ code: 'key' });
});

test('max_rate counts every attempt, for its route alone, and through applies and retries', () => {
  const rig = gateWith({ delivery: { max_rate: '2/m' } });
  rig.attempt()(FAILED);
  rig.now += SECOND;
  rig.attempt()();
  rig.gate.follow(rulesOf({ delivery: { max_rate: '2/m' } }), rig.now);
  rig.gate.closeBreakers(AGENT);
  expect(rig.wait()).toEqual({ code: 'rate', until: START + MINUTE });
  expect(rig.wait({ route: OTHER })).toBeUndefined();
  rig.now = START + MINUTE;
  expect(rig.gate.room(AGENT, MAIN, rig.now)).toBe(1);
});

test('a budget counts stored runs and attempts under way, and refunds one that failed', () => {
  const rig = gateWith({ budget: '3/1h' });
  rig.gate.restoreStarts(MAIN, [START - MINUTE]);
  const endFirst = rig.attempt();
  const endSecond = rig.attempt();
  const spent = { code: 'budget', until: START - MINUTE + HOUR };
  // The store knows nothing of the two that are under way.
  rig.gate.restoreStarts(MAIN, [START - MINUTE]);
  expect(rig.wait()).toEqual(spent);
  endFirst();
  expect(rig.wait()).toEqual(spent);
  endSecond(FAILED);
  expect(rig.gate.room(AGENT, MAIN, rig.now)).toBe(1);
  expect(rig.gate.startsOf(MAIN, rig.now)).toEqual([START - MINUTE, START]);
});

test('of several waits that have an end, the reason is the one that ends last', () => {
  const rig = gateWith({ budget: '1/10m', delivery: { max_rate: '1/1h' } });
  rig.attempt()();
  expect(rig.wait({ dueAt: START + MINUTE }).code).toBe('rate');
  const later = aWake({ dueAt: START + 2 * HOUR });
  expect(rig.gate.reasonToWait(later, START, 'HTTP 503')).toEqual({
    code: 'retry',
    text: 'HTTP 503',
    until: later.dueAt,
  });
});

test('Retry-After holds back every wake of that actor, even on a route with a breaker of its own', () => {
  const rig = gateWith({ delivery: { circuit_breaker: {} } });
  rig.attempt({ route: OTHER })({ kind: 'failed', error: 'HTTP 429', retryAfterMs: 120 * SECOND });
  rig.now += 119 * SECOND;
  const asked = { code: 'retry_after', actor: 'agent', text: 'HTTP 429', until: START + 120 * SECOND };
  expect(rig.wait()).toEqual(asked);
  expect(rig.wait({ route: OTHER })).toEqual(asked);
  expect(rig.gate.stateOf(AGENT, rig.now)).toEqual({ inFlight: 0, breakerOpen: false, blockedUntil: asked.until });
  rig.now += SECOND;
  expect(rig.wait()).toBeUndefined();
});

test('five failures in a row open the breaker, which then tries each end of the queue in turn, once a second', () => {
  const rig = gateWith();
  for (const answer of [...Array(4).fill(FAILED), ANSWERED, ...Array(4).fill(FAILED), { kind: 'inconclusive' }])
    rig.attempt()(answer);
  expect(rig.gate.stateOf(AGENT, rig.now).breakerOpen).toBe(false);
  rig.attempt()(FAILED);

  for (const trial of range(40)) {
    expect(rig.gate.room(AGENT, MAIN_QUEUE, rig.now)).toBe(1);
    expect(rig.gate.triesNewest(AGENT, MAIN_QUEUE)).toBe(trial % 2 === 0);
    rig.attempt()(FAILED);
    expect(rig.wait()).toEqual({ code: 'breaker', actor: 'agent', text: 'HTTP 500', until: rig.now + SECOND });
    rig.now += SECOND;
  }
  rig.attempt()();
  expect(rig.gate.room(AGENT, MAIN_QUEUE, rig.now)).toBe(4);
});

test("a route's own breaker lets one attempt through per cooldown, and closes on a success", () => {
  const rig = gateWith({ delivery: { circuit_breaker: { failure_threshold: 3, cooldown: '1m' } } });
  for (const _ of range(3)) rig.attempt()(FAILED);
  for (const answer of [FAILED, ANSWERED]) {
    expect(rig.wait()).toMatchObject({ code: 'breaker', until: rig.now + MINUTE });
    expect(rig.wait({ route: OTHER })).toBeUndefined();
    expect(rig.gate.stateOf(AGENT, rig.now)).toMatchObject({ breakerOpen: true, blockedUntil: rig.now + MINUTE });
    rig.now += MINUTE;
    rig.attempt()(answer);
  }
  expect(rig.gate.room(AGENT, MAIN, rig.now)).toBe(4);
});

test.each([
  { what: 'its actor', to: { actor: OTHER_AGENT }, sameKey: '11:a' },
  { what: 'its route', to: { route: 13 }, sameKey: '13:a' },
  { what: 'both', to: { actor: OTHER_AGENT, route: 13 }, sameKey: '13:a' },
])('an attempt keeps its key and its slot when an apply renames $what', ({ to, sameKey }) => {
  const { gate, wait, attempt } = gateWith({ concurrency: 2 });
  const end = attempt({ orderKey: '11:a' });
  expect(gate.follow(rulesOf({ concurrency: 2, ...to }), START)).toBe(true);
  expect(wait({ ...to, orderKey: sameKey })).toEqual({ code: 'key' });
  expect(wait({ ...to, route: OTHER, orderKey: '12:a' })).toBeUndefined();
  expect(gate.room(to.actor ?? AGENT, MAIN_QUEUE, START)).toBe(1);
  expect(end()).toBe(true);
  expect(wait({ ...to, orderKey: sameKey })).toBeUndefined();
});

test('what another daemon still sends to a former actor counts here too', () => {
  const { gate, wait } = gateWith({ concurrency: 1, actor: OTHER_AGENT });
  const elsewhere = aWake();
  expect(gate.setRunningElsewhere([elsewhere])).toBe(true);
  expect(gate.reasonToWait({ ...elsewhere, actor: OTHER_AGENT }, START)).toEqual({ code: 'running' });
  expect(wait({ actor: OTHER_AGENT }).code).toBe('concurrency');
  expect(gate.setRunningElsewhere([])).toBe(false);
  expect(wait({ actor: OTHER_AGENT })).toBeUndefined();
});

test('retries double from a second up to ten minutes, less up to a quarter, and end after a day', () => {
  const delayAfter = (attempts, random) => nextTryAt(undefined, { attempts, firstTryAt: 0, now: 0 }, random);
  for (const doublings of range(12)) {
    const full = Math.min(SECOND * 2 ** doublings, 10 * MINUTE);
    expect([delayAfter(doublings + 1, 0), delayAfter(doublings + 1, 1)]).toEqual([full, full * 0.75]);
  }
  expect(nextTryAt(undefined, { attempts: 2, firstTryAt: 0, now: 24 * HOUR }, 0)).toBeUndefined();
  const policy = { max_attempts: 3, backoff: 'linear', initial_delay: '1m' };
  expect(nextTryAt(policy, { attempts: 2, firstTryAt: 0, now: 48 * HOUR }, 1)).toBe(48 * HOUR + 2 * MINUTE);
  expect(nextTryAt(policy, { attempts: 3, firstTryAt: 0, now: 0 }, 1)).toBeUndefined();
});
