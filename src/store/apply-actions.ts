// Carries out what an apply does to unfinished work. Which actions there are is decided in `plan/apply-actions.ts`.
import { groupBy } from '../base/collections';
import type { ApplyAction } from '../graph/apply-action';
import { displacedNodes, type Revision, type Uid, uidOf } from '../graph/revision';
import type { RouteSpec } from '../graph/specs';
import { endApprovals, redirectApprovals } from './approvals';
import type { Writer } from './database';
import { beginHandovers, handOverPart } from './handovers';
import { encodeReason } from './reasons';
import { setTimers } from './turn';
import { makeWakesDue } from './wakes';

/** A removed node is known by its name in `from`, and any other by its name in `to`. */
export async function carryOut(
  sql: Writer,
  actions: readonly ApplyAction[],
  from: Revision,
  to: Revision,
): Promise<void> {
  const nodes = (code: ApplyAction['code'], revision: Revision): Uid[] =>
    actions.filter((action) => action.code === code).map(({ address }) => uidOf(revision, address));
  const successors = new Map<Uid, Uid>();
  for (const action of actions) {
    if (action.code === 'redirect') successors.set(uidOf(to, action.address), uidOf(to, action.actor));
  }
  const removed = nodes('end-work', from);

  for (const [route, actor] of successors) await redirectApprovals(sql, route, actor);
  await endApprovals(sql, removed);
  await handOverWakes(sql, successors, new Set(removed));
  await redirectEvents(sql, successors);
  await holdPendingEvents(sql, removed);
  await takeHeldEvents(sql, new Set(nodes('take-held', to)), to);
  await makeWakesDue(sql, nodes('retry', to));
  // The engine makes dead letters of what it finds waiting on a route that is gone.
  await reschedule(sql, [...nodes('reschedule', to), ...removed]);
  await sql.run('DELETE FROM ended_keys WHERE actor IN ?', removed);
  await sql.run('DELETE FROM cursors WHERE source IN ?', nodes('delete-cursor', from));
  const unpaused = await sql.run('DELETE FROM pauses WHERE uid IN ?', nodes('delete-pause', from));
  if (unpaused > 0) sql.announce({ topic: 'pauses' });
  for (const uid of nodes('delete-memory', from)) {
    await sql.run('DELETE FROM memories WHERE key >= ? AND key < ?', `${uid}:`, `${uid};`);
  }
}

/** `successors` gives each redirected route's new actor. The wakes of a removed route or actor become dead letters. */
async function handOverWakes(sql: Writer, successors: Map<Uid, Uid>, removed: Set<Uid>): Promise<void> {
  while (await handOverPart(sql));
  if (successors.size + removed.size === 0) return;
  await beginHandovers(sql, ({ route, actor }) => {
    const successor = successors.get(route);
    if (successor !== undefined) return successor === actor ? undefined : { successor };
    if (removed.has(route)) return { reason: { code: 'route_removed' } };
    return removed.has(actor) ? { reason: { code: 'actor_removed' } } : undefined;
  });
}

/** The engine sends these to the route's actor in any case. Without this, `queue` and `why` would name the old one. */
async function redirectEvents(sql: Writer, successors: Map<Uid, Uid>): Promise<void> {
  for (const [actor, pairs] of groupBy(successors, ([, successor]) => successor)) {
    const routes = pairs.map(([route]) => route);
    // Each state has an index of its own.
    for (const state of ['waiting', 'pending', 'held']) {
      await sql.run(`UPDATE outcomes SET actor = ? WHERE state = '${state}' AND route IN ?`, actor, routes);
    }
  }
}

/** These have not been through their route's transforms, so they must not become wakes that could be sent. */
async function holdPendingEvents(sql: Writer, routes: Uid[]): Promise<void> {
  const text = "UPDATE outcomes SET state = 'held', reason = ? WHERE state = 'pending' AND route IN ?";
  await sql.run(text, encodeReason({ code: 'route_removed' }), routes);
}

/**
 * Gives a removed route's held events to the route that was moved onto its name. An event has only one outcome on a
 * route, so one that has already been through the moved route stays where it is.
 */
async function takeHeldEvents(sql: Writer, renamed: ReadonlySet<Uid>, revision: Revision): Promise<void> {
  for (const { address, uid: removed } of renamed.size > 0 ? displacedNodes(revision) : []) {
    const route = revision.uids.get(address);
    if (route === undefined || !renamed.has(route)) continue;
    const actor = uidOf(revision, `actor.${(revision.graph.nodes[address] as RouteSpec).then.actor}`);
    await sql.run(
      `UPDATE outcomes SET route = ?, actor = ? WHERE state = 'held' AND route = ?
       AND NOT EXISTS (SELECT 1 FROM outcomes AS own WHERE own.event = outcomes.event AND own.route = ?)`,
      route,
      actor,
      removed,
      route,
    );
  }
}

/** Has the engine look at these routes' groups again, and work out anew when each is due. */
async function reschedule(sql: Writer, routes: readonly Uid[]): Promise<void> {
  await sql.run('UPDATE wake_groups SET due_at = 0 WHERE route IN ?', routes);
  await sql.run('UPDATE timers SET free_at = 0 WHERE route IN ?', routes);
  await setTimers(sql, routes);
}
