// When an apply gives a route another actor, or removes either, the wakes that are queued must follow. To change a
// million of them takes seconds, so the apply records what is to be done and does only the first part. Until the rest
// is done, nothing is delivered to the actor that they are leaving.

import { BEHIND } from '../graph/queue';
import type { Reason } from '../graph/reason';
import type { Uid } from '../graph/revision';
import { bulk, type Reader, type Value, type Writer } from './database';
import { encodeReason } from './reasons';

/** The actor that takes the wakes, or why they become dead letters. */
export type Destination = { successor: Uid } | { reason: Reason };

interface RouteAndActor {
  route: Uid;
  actor: Uid;
}

const PART = 2000;
const HANDOVERS = bulk('insert', 'handovers', 'actor, route, successor, reason', 2);

/** `destinationOf` is asked about each route and actor that have queued wakes together. */
export async function beginHandovers(
  sql: Writer,
  destinationOf: (pair: RouteAndActor) => Destination | undefined,
): Promise<void> {
  const rows = (await queuedPairs(sql)).flatMap((pair): Value[][] => {
    const destination = destinationOf(pair);
    if (!destination) return [];
    return [
      [
        pair.actor,
        pair.route,
        ...('reason' in destination ? [null, encodeReason(destination.reason)] : [destination.successor, null]),
      ],
    ];
  });
  await sql.bulk(HANDOVERS, rows);
  await handOverPart(sql);
}

export async function hasHandovers(sql: Reader): Promise<boolean> {
  return (await sql.all('SELECT route FROM handovers LIMIT 1')).length > 0;
}

/** Hands over the next few thousand wakes, and says whether there may be more. Call it as a turn's commit. */
export async function handOverPart(sql: Writer): Promise<boolean> {
  const handovers = await sql.all<RouteAndActor & { successor: Uid | null; reason: string }>(
    `SELECT * FROM handovers LIMIT ${PART}`,
  );
  const oldest = "SELECT seq FROM wakes WHERE state = 'queued' AND route = ? AND actor = ? ORDER BY seq LIMIT ?";
  let room = PART;
  for (const { route, actor, successor, reason } of handovers) {
    const change =
      successor === null
        ? "state = 'dead', reason = ?"
        : `actor = ?, due_at = CASE WHEN due_at = ${BEHIND} THEN due_at ELSE 0 END`;
    // A delivery may finish meanwhile, so the state is tested again. The `|| ''` keeps the database from choosing an
    // index of all queued wakes for that test.
    const text = `UPDATE wakes SET ${change} WHERE seq IN (${oldest}) AND state || '' = 'queued'`;
    room -= await sql.run(text, successor ?? reason, route, actor, room);
    if ((await sql.all(oldest, route, actor, 1)).length > 0) return true;
    await sql.run('DELETE FROM handovers WHERE actor = ? AND route = ?', actor, route);
  }
  return handovers.length === PART;
}

/** Each route and actor that have queued wakes together. It skips through the index, and does not read every wake. */
function queuedPairs(sql: Reader): Promise<RouteAndActor[]> {
  const queued = "FROM wakes WHERE state = 'queued'";
  return sql.all(`
    WITH RECURSIVE routes (route) AS (
      SELECT min(route) ${queued}
      UNION ALL SELECT (SELECT min(route) ${queued} AND route > routes.route) FROM routes WHERE route IS NOT NULL
    ), pairs (route, actor) AS (
      SELECT route, (SELECT min(actor) ${queued} AND route = routes.route) FROM routes
      UNION ALL SELECT route, (SELECT min(actor) ${queued} AND route = pairs.route AND actor > pairs.actor)
      FROM pairs WHERE actor IS NOT NULL
    )
    SELECT route, actor FROM pairs WHERE actor IS NOT NULL`);
}
