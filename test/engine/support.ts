// The engine on its own: routes built by hand, a real SQLite store, and a time that the test passes in.
import { join } from 'node:path';
import { jobFor, runTransforms } from '../../src/engine/pipeline';
import { policyOf } from '../../src/engine/policy';
import { Routing } from '../../src/engine/routing';
import { takeTurn } from '../../src/engine/turn';
import { bulk } from '../../src/store/database';
import { open } from '../store/contract';
import { anEvent } from '../support/plugin';
import { scratchDir } from '../support/project';

export const START = Date.UTC(2030, 0, 7);

const EVENTS = bulk('insert', 'events', 'seq, id, at, source, type, hops, bytes, body');

export function aStep(name, transform, more = {}) {
  return { name, memoryScope: name, transform, external: false, onError: 'pass', ...more };
}

export function aRoute({ steps = [], wake, then = {}, actor = {} } = {}) {
  const spec = { kind: 'route', name: 'main', when: { source: ['in'] }, then: { actor: 'agent', ...then }, wake };
  return {
    uid: 3,
    name: 'main',
    spec,
    written: spec,
    since: 1,
    sources: [1],
    actor: 2,
    identities: [],
    conditions: [],
    takesTools: false,
    steps,
    policy: policyOf(spec, actor),
  };
}

export function aStoredEvent(seq, payload, at = START) {
  return { seq, at, source: 1, event: { ...anEvent(payload), id: `evt_${seq}` }, bytes: 100, hops: 0 };
}

/** Memories alone, which is all that transforms and a route with no wake policy ask of a store. */
export function aMemoryStore() {
  const memories = new Map();
  return { memories, recall: async () => new Map(memories), dueRoutes: async () => [] };
}

/**
 * Takes events through a route `atOnce` at a time, as the daemon does with pending ones, until none is deferred.
 * Gives the last outcome of each, in the order in which they were settled.
 */
export async function runToEnd(route, events, atOnce) {
  const routing = new Routing(1, 8, [route]);
  const store = aMemoryStore();
  const pending = events.map((stored) => ({ stored, dueAt: 0, earlier: [] }));
  const settled = [];
  let now = START;
  while (pending.length > 0) {
    pending.sort((a, b) => a.dueAt - b.dueAt || a.stored.seq - b.stored.seq);
    now = Math.max(now, pending[0].dueAt);
    const due = pending.splice(0, Math.min(atOnce, pending.filter(({ dueAt }) => dueAt <= now).length));
    const jobs = due.map(({ stored, earlier }) => ({ ...jobFor(stored, route, 1), earlier, now }));
    await runTransforms(jobs, store);
    const changes = await takeTurn(routing, store, now, jobs);
    for (const [key, memory] of changes.memories) store.memories.set(key, memory);
    for (const outcome of changes.outcomes) {
      if (outcome.state !== 'pending') settled.push(outcome);
      else pending.push({ stored: outcome.stored, dueAt: outcome.dueAt, earlier: outcome.steps });
    }
  }
  return settled;
}

/** One route's turns, taken by hand. Its actor takes each wake at once, unless `stalled` is set. */
export async function createEngine(settings) {
  const store = await open({ path: join(scratchDir(), 'orgloop.db') });
  let route = aRoute(settings);
  let seq = 0;
  const engine = {
    store,
    route,
    now: START,
    stalled: false,
    /** Each wake so far, with the `n` of its events as `ns` and its time in minutes from the start. */
    wakes: [],
    batches: () => engine.wakes.map(({ ns }) => ns),
    /** Gives the route other settings, as an apply does. */
    change(next) {
      route = aRoute(next);
    },
    async send(...payloads) {
      const events = payloads.map((payload) =>
        aStoredEvent(++seq, typeof payload === 'number' ? { n: payload } : payload, engine.now),
      );
      for (const { event } of events) numbers.set(numbers.size + 1, event.payload.n);
      await store.database.transaction((sql) =>
        sql.bulk(
          EVENTS,
          events.map(({ seq, at, event }) => [seq, event.id, at, 1, event.type, 0, 100, JSON.stringify(event)]),
        ),
      );
      await turn(events);
      await engine.pass(0);
    },
    /** Lets time pass, with a turn whenever a group is due. */
    async pass(ms) {
      const until = engine.now + ms;
      for (let due = await nextDue(); due <= until; due = await nextDue()) {
        engine.now = Math.max(engine.now, due);
        await turn([]);
      }
      engine.now = until;
    },
  };
  const numbers = new Map();
  const nextDue = async () => (await store.routing.dueWork()).dueAt;

  async function turn(events) {
    const { wakes } = await store.turn(async (current) => {
      const jobs = events.map((stored) => jobFor(stored, route, 1));
      const changes = await takeTurn(new Routing(1, 8, [route]), current, engine.now, jobs);
      await current.commit(changes, 1, []);
      return changes;
    });
    for (const wake of wakes)
      engine.wakes.push({
        ...wake,
        ns: wake.events.map((each) => numbers.get(each)),
        minute: (wake.at - START) / 60_000,
      });
    if (!engine.stalled) await store.database.transaction((sql) => sql.run("DELETE FROM wakes WHERE state = 'queued'"));
  }
  return engine;
}
