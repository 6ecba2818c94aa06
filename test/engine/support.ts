// The engine on its own: routes built by hand, a ledger in memory, and a time that the test passes in.
import { jobFor, runTransforms } from '../../src/engine/pipeline';
import { policyOf } from '../../src/engine/policy';
import { Routing } from '../../src/engine/routing';
import { MemoryLedger } from '../../src/engine/simulation/memory-store';
import { takeTurn } from '../../src/engine/turn';
import { anEvent } from '../support/plugin';

export const START = Date.UTC(2030, 0, 7, 9);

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

/**
 * Takes events through a route `atOnce` at a time, as the daemon does with pending ones, until none is deferred.
 * Gives the last outcome of each, in the order in which they were settled.
 */
export async function runToEnd(route, events, atOnce) {
  const routing = new Routing(1, 8, [route]);
  const ledger = new MemoryLedger();
  const pending = events.map((stored) => ({ stored, dueAt: 0, earlier: [] }));
  const settled = [];
  let now = START;
  while (pending.length > 0) {
    pending.sort((a, b) => a.dueAt - b.dueAt || a.stored.seq - b.stored.seq);
    now = Math.max(now, pending[0].dueAt);
    const due = pending.splice(0, Math.min(atOnce, pending.filter(({ dueAt }) => dueAt <= now).length));
    const jobs = due.map(({ stored, earlier }) => ({ ...jobFor(stored, route, 1), earlier, now }));
    await runTransforms(jobs, ledger);
    const changes = await takeTurn(routing, ledger, now, jobs);
    ledger.commit(changes, now);
    for (const outcome of changes.outcomes) {
      if (outcome.state !== 'pending') settled.push(outcome);
      else pending.push({ stored: outcome.stored, dueAt: outcome.dueAt, earlier: outcome.steps });
    }
  }
  return settled;
}
