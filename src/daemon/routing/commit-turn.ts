import { oneLine } from '../../base/text';
import { withFailedSteps } from '../../engine/failed-steps';
import { entryFor, logAttempt, logOutcome, logUnapproved } from '../../engine/log-entries';
import type { Job } from '../../engine/pipeline';
import { takeTurn } from '../../engine/turn';
import { mapText } from '../../graph/reason';
import type { Changes, NewWake, Outcome, StoredEvent } from '../../graph/turn';
import type { Turn } from '../../store/turn';
import { announce, systemEmission } from '../intake';
import type { Runtime } from '../runtime';
import type { Topology } from '../topology';

const LONGEST_REASON = 1000;

/**
 * Decides the outcomes of `jobs`, commits them, and only then logs and counts them. `routed` are the events that are
 * new in this turn.
 */
export async function commitTurn(
  runtime: Runtime,
  topology: Topology,
  turn: Turn,
  jobs: readonly Job[],
  routed: readonly StoredEvent[],
): Promise<void> {
  const { clock, secrets, daemonLog } = runtime;
  const changes = await takeTurn(topology.routing, turn, clock.now(), jobs);
  const clean = (text: string): string => oneLine(secrets.redact(text), LONGEST_REASON);
  for (const outcome of changes.outcomes) {
    outcome.reason &&= mapText(outcome.reason, clean);
    for (const step of outcome.steps) if (step.reason !== undefined) step.reason = clean(step.reason);
  }
  await turn.commit(changes, topology.routing.serial, routed);
  count(runtime, jobs, changes, routed.length > 0);
  if (daemonLog.isRead) log(runtime, jobs, changes.outcomes, routed);
  announceLoopsAndDeadLetters(runtime, topology, changes);
  for (const wake of changes.wakes) if (wake.approval && !wake.dead) requestApproval(runtime, topology, wake);
}

/** The payload names the authors but holds nothing that they wrote, since nobody has approved that text yet. */
function requestApproval(runtime: Runtime, { routing, actors }: Topology, wake: NewWake): void {
  const { id, route, actor, key, events, approval } = wake;
  const payload = {
    wake_id: id,
    route: routing.routes.get(route)?.name,
    actor: actors.get(actor)?.name,
    key,
    event_count: events.length,
    strangers: approval?.strangers,
    reason: approval && runtime.daemonLog.describeReason({ code: 'approval', ...approval }),
    approve_command: `orgloop approve ${id}`,
  };
  void announce(runtime, systemEmission('approval.requested', payload, { cause: id }));
}

function count({ activity }: Runtime, jobs: readonly Job[], { outcomes, wakes }: Changes, areNew: boolean): void {
  for (const [index, outcome] of outcomes.entries()) {
    const counts = activity.route(outcome.route);
    if (areNew) {
      counts.matched++;
      counts.lastMatchAt = outcome.at;
    }
    if (outcome.state === 'dropped') counts.dropped++;
    const { route } = jobs[index] as Job;
    // An event that an earlier revision matched went through transforms that may since have been corrected.
    if (outcome.steps.length === 0 || outcome.serial < route.since) continue;
    const steps = withFailedSteps(activity.failedStepsOf(route), outcome);
    if (steps) activity.failedSteps.set(route.uid, { since: route.since, steps });
  }
  for (const { route } of wakes) activity.route(route).wakes++;
}

/** Jobs and their outcomes are in the order of their events. */
function log(
  { daemonLog }: Runtime,
  jobs: readonly Job[],
  outcomes: readonly Outcome[],
  routed: readonly StoredEvent[],
): void {
  let next = 0;
  const logNext = (): void => {
    const { route, stored } = jobs[next] as Job;
    const outcome = outcomes[next++] as Outcome;
    const subject = { event: stored.event, route: route.name, actor: route.spec.then.actor };
    if (routed.length > 0) daemonLog.log(entryFor('route.match', outcome.at, subject));
    logOutcome(daemonLog, subject, outcome);
    const { wake, at } = outcome;
    if (wake?.dead) logAttempt(daemonLog, subject, wake.id, 'dead', { at, reason: wake.dead });
    else if (wake?.approval) logUnapproved(daemonLog, subject, wake.id, at, { code: 'approval', ...wake.approval });
  };
  for (const stored of routed) {
    daemonLog.log(entryFor('source.emit', stored.at, stored));
    if (jobs[next]?.stored !== stored)
      daemonLog.log({ ...entryFor('route.no_match', stored.at, stored), result: 'no_match' });
    while (jobs[next]?.stored === stored) logNext();
  }
  while (next < jobs.length) logNext();
}

function announceLoopsAndDeadLetters(
  runtime: Runtime,
  { routing, actors }: Topology,
  { outcomes, wakes }: Changes,
): void {
  for (const { stored, route, actor, reason } of outcomes) {
    if (reason?.code !== 'loop') continue;
    const { id: event_id, trace_id } = stored.event;
    const payload = {
      route: routing.routes.get(route)?.name,
      actor: actors.get(actor)?.name,
      event_id,
      trace_id,
      hops: stored.hops,
    };
    // This event is given the trace's last hop. So it can still wake an actor, but whatever that actor causes is held.
    const within = { trace: trace_id, hops: routing.maxHops };
    void announce(runtime, systemEmission('loop.held', payload, { deliveryId: `loop.held ${trace_id}` }), within);
  }
  for (const { id, route, actor, dead } of wakes) {
    if (!dead) continue;
    const names = { route: routing.routes.get(route)?.name, actor: actors.get(actor)?.name };
    const payload = { ...names, wake_id: id, reason: runtime.daemonLog.describeReason(dead), reason_code: dead.code };
    void announce(runtime, systemEmission('delivery.dead', payload, { cause: id }));
  }
}
