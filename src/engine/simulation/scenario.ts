import { obtain } from '../../base/collections';
import { stringifyJson } from '../../base/json';
import type { OrgEvent } from '../../graph/event';
import type { Wait } from '../../graph/reason';
import { type Uid, uidOf } from '../../graph/revision';
import type { RouteTest, TestAction, TestEvent } from '../../graph/route-test';
import type { NewWake, Outcome, StoredEvent } from '../../graph/turn';
import { envelop } from '../envelope';
import type { Route } from '../routing';
import type { SimulatedGraph } from './simulated-graph';
import { Simulator, TAKEN_AT_ONCE } from './simulator';

/** The limits that delay a wake that is otherwise due. */
export type Limit = Extract<Wait['code'], 'budget' | 'rate' | 'spend'>;

/** All that came of some made-up events. */
export interface ScenarioResult {
  /** By `seq`, which counts from 0. */
  events: StoredEvent[];
  /** Those that started, at the time that they did, with their events as the route's transforms left them. */
  wakes: (Omit<NewWake, 'events'> & { events: OrgEvent[] })[];
  /** Those that still waited for approval at the end. */
  unapproved: ScenarioResult['wakes'];
  /** The wakes that were still queued at the end, and why. */
  queued: ReadonlyMap<NewWake, Wait | undefined>;
  /** By route, the limits that held back any of its wakes. */
  limits: ReadonlyMap<Uid, ReadonlySet<Limit>>;
  /** The last that the route decided; undefined if it did not match. */
  outcomeOf(seq: number, route: Route): Outcome | undefined;
}

export async function runScenario(
  simulated: SimulatedGraph,
  test: Pick<RouteTest, 'start' | 'until' | 'inputs' | 'costs'>,
): Promise<ScenarioResult> {
  const { start, until, inputs, costs } = test;
  const { revision } = simulated;
  const outcomes = new Map<string, Outcome>();
  const events: StoredEvent[] = [];
  const wakes: ScenarioResult['wakes'] = [];
  const markWoken = (wake: NewWake): Outcome[] =>
    wake.events.map((seq) => Object.assign(outcomes.get(`${seq} ${wake.route}`) as Outcome, { state: 'woken', wake }));
  const withEvents = (wake: NewWake): ScenarioResult['wakes'][number] => ({
    ...wake,
    events: markWoken(wake).map(({ transformed, stored }) => transformed?.event ?? stored.event),
  });
  const limits = new Map<Uid, Set<Limit>>();
  const noteLimit = (route: Uid, limit: Limit): unknown => obtain(limits, route, () => new Set<Limit>()).add(limit);
  const simulator = new Simulator(simulated, {
    observe(changes) {
      for (const outcome of changes.outcomes) outcomes.set(`${outcome.stored.seq} ${outcome.route}`, outcome);
      for (const wake of changes.wakes) if (!wake.notice) markWoken(wake);
      for (const { route, waiting, dueAt = Number.POSITIVE_INFINITY } of changes.groups) {
        const freeAt = changes.budgetUse.find((each) => each.route === route)?.freeAt ?? 0;
        if (waiting > 0 && dueAt < freeAt) noteLimit(route, 'budget');
      }
    },
    waits({ route }, { code }) {
      if (code === 'budget' || code === 'rate' || code === 'spend') noteLimit(route, code);
    },
    reply: ({ actor }) => ({ ...TAKEN_AT_ONCE, costUsd: costs?.[simulated.actors.get(actor)?.name ?? ''] }),
    keyEnded({ route, key, reason }, cancelled) {
      for (const wake of cancelled) wake.dead = reason;
      for (const outcome of outcomes.values()) {
        if (outcome.state !== 'waiting' || outcome.route !== route || outcome.key !== key) continue;
        outcome.state = 'discarded';
        outcome.reason = reason;
      }
    },
    delivered: (wake, at) => void wakes.push({ ...withEvents(wake), at }),
  });

  function stored({ at, source, emission, hops, causedBy }: TestEvent): StoredEvent {
    const { verified, local } = emission.provenance;
    const event = envelop(emission, source, start + at, { verified, local });
    return {
      seq: events.length,
      at: start + at,
      event,
      hops,
      bytes: Buffer.byteLength(stringifyJson(event)),
      source: uidOf(revision, `source.${source}`),
      causeRoute: causedBy === undefined ? undefined : uidOf(revision, `route.${causedBy}`),
    };
  }

  async function act({ action, route: name, at }: TestAction): Promise<void> {
    const route = uidOf(revision, `route.${name}`);
    if (action === 'run') return simulator.run(route, start + at);
    for (const wake of await simulator.decide(route, action === 'approve' ? 'approved' : 'rejected', start + at)) {
      wake.approval = undefined;
      if (action === 'reject') wake.dead = { code: 'approval_rejected', who: 'the test' };
    }
  }

  let fed = 0;
  for (const input of inputs) {
    if (!('action' in input)) {
      events.push(stored(input));
      continue;
    }
    await simulator.feed(events.slice(fed));
    fed = events.length;
    await act(input);
  }
  await simulator.feed(events.slice(fed));
  const end = until === undefined ? undefined : start + until;
  await simulator.advance(end);
  return {
    events,
    wakes,
    unapproved: Array.from(simulator.unapproved, withEvents),
    queued: simulator.queued(end),
    limits,
    outcomeOf: (seq, { uid }) => outcomes.get(`${seq} ${uid}`),
  };
}
