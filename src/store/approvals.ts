import type { ApprovalDecision, ApprovalNeed } from '../graph/approval';
import { BEHIND, MAIN_QUEUE } from '../graph/queue';
import type { Reason } from '../graph/reason';
import type { Uid } from '../graph/revision';
import { selectWakes } from './backlog';
import type { Database, Writer } from './database';
import { changeInTurn } from './operator';
import { encodeReason } from './reasons';
import { advanceKeys, DUE_WAKE, type DueWake } from './wakes';

export interface UnapprovedWake extends DueWake {
  createdAt: number;
  need: ApprovalNeed;
}

/** The wakes that wait for a person. */
export class Approvals {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** The one with this id, or those that hold the event with this id. */
  async find(id: string): Promise<UnapprovedWake[]> {
    const where = selectWakes({ ids: [id] }, 'unapproved');
    const rows = await this.#database.all<DueWake & { createdAt: number; approval: string }>(
      `SELECT ${DUE_WAKE}, created_at AS "createdAt", approval FROM wakes WHERE ${where} ORDER BY seq`,
      ...where.parameters,
    );
    return rows.map(({ approval, ...wake }) => ({ ...wake, need: JSON.parse(approval) }));
  }

  /** False if it has been decided, or given another actor, since it was read. `text` is why it is rejected. */
  decide({ seq, actor, orderKey }: DueWake, decision: ApprovalDecision, text?: string): Promise<boolean> {
    const { verdict, who, at } = decision;
    const rejection: Reason = { code: 'approval_rejected', who, text };
    const unchanged = "WHERE seq = ? AND actor = ? AND state = 'unapproved'";
    return changeInTurn(this.#database, async (sql) => {
      if ((await sql.run(`UPDATE wakes SET decision = ? ${unchanged}`, JSON.stringify(decision), seq, actor)) === 0)
        return false;
      if (verdict === 'rejected') {
        const discard = "UPDATE wakes SET state = 'discarded', finished_at = ?, reason = ? WHERE seq = ?";
        await sql.run(discard, at, encodeReason(rejection), seq);
        return true;
      }
      const enqueue = `UPDATE wakes SET state = 'queued', queue = ${MAIN_QUEUE}, due_at = ? WHERE seq = ?`;
      await sql.run(enqueue, orderKey === null ? 0 : BEHIND, seq);
      await advanceKeys(sql, [orderKey]);
      return true;
    });
  }
}

/** An approval is given for one actor, so the approved wakes of a route that gets another need a new one. */
export async function redirectApprovals(sql: Writer, route: Uid, actor: Uid): Promise<void> {
  const open = "approval IS NOT NULL AND state IN ('unapproved', 'queued') AND route = ? AND actor <> ?";
  const rows = await sql.all<{ order_key: string | null }>(`SELECT order_key FROM wakes WHERE ${open}`, route, actor);
  if (rows.length === 0) return;
  await sql.run(`UPDATE wakes SET state = 'unapproved', decision = NULL, actor = ? WHERE ${open}`, actor, route, actor);
  await advanceKeys(
    sql,
    rows.map(({ order_key }) => order_key),
  );
}

/** The unapproved wakes of removed routes become dead letters, which still need approval if they are retried. */
export async function endApprovals(sql: Writer, routes: readonly Uid[]): Promise<void> {
  const text = `UPDATE wakes SET state = 'dead', reason = ?
    WHERE approval IS NOT NULL AND state = 'unapproved' AND route IN ?`;
  await sql.run(text, encodeReason({ code: 'route_removed' }), routes);
}
