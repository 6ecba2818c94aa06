import { systemClock } from '../../base/clock';
import { WorkLoop } from '../../base/work-loop';
import type { Reader, Signal } from '../database';
import type { Member, Peers, Reply } from '../peers';
import { SERVER_TIME, type ServerClock } from './clock';
import { type Connections, SESSION_PREFIX } from './connections';
import { Leases } from './leases';
import { Link, type Notice } from './link';
import { Requests } from './requests';

const BEATS_PER_LEASE = 6;
/** The time between heartbeats while a task is being handed over, or the database is unreachable. */
const QUICK_BEAT_MS = 200;
const LEAST_TIMEOUT_MS = 5000;
const ALL_SIGNALS = (['revision', 'pauses', 'leases', 'wakes'] as const).map((topic): Signal => ({ topic }));

export interface MembershipContext {
  id: string;
  leaseMs: number;
  connections: Connections;
  sql: Reader;
  clock: ServerClock;
  /** Hands a signal to this daemon. */
  emit(signal: Signal): void;
}

/** This daemon's membership of the cluster: its heartbeat, and the leases that it holds while that goes on. */
export class Membership implements Peers {
  readonly #context: MembershipContext;
  readonly #leases: Leases;
  readonly #link: Link;
  readonly #requests: Requests;
  readonly #loop = new WorkLoop(
    systemClock,
    () => this.#step(),
    () => {},
  );
  #member: Member | undefined;
  #others = '';
  /** After an outage every member's lease has run out, so none is evicted until it has had time to renew. */
  #evictsFrom = 0;
  /** When this daemon destroyed its connections, as long as the server may still have their transactions open. */
  #disconnectedAt: number | undefined;

  constructor(context: MembershipContext) {
    const { id, leaseMs, connections, sql } = context;
    this.#context = context;
    this.#leases = new Leases(id, leaseMs / BEATS_PER_LEASE);
    this.#link = new Link(connections, Math.max(LEAST_TIMEOUT_MS, leaseMs / 3), {
      onNotice: (notice) => this.#onNotice(notice),
      onOpen: () => {
        this.#others = 'unknown';
      },
      onClose: () => this.trigger(),
    });
    this.#requests = new Requests(sql, this.#link, id);
  }

  async join(member: Member): Promise<void> {
    await this.#context.sql.all(evict('location = ?'), member.location);
    await this.#beat(member);
    this.#member = member;
    this.trigger();
  }

  trigger(): void {
    if (this.#member) this.#loop.trigger();
  }

  ask<Answer>(question: unknown, timeoutMs: number): Promise<Reply<Answer>[]> {
    return this.#requests.ask(question, timeoutMs);
  }

  holds(task: string): boolean {
    if (this.#leases.offer(task)) this.trigger();
    return this.#leases.holds(task);
  }

  release(task: string): void {
    this.#leases.withdraw(task);
  }

  tell(signal: Signal): void {
    this.#link.tell(signal);
  }

  /** Lets the others take over at once. If the database is away, they do when the lease is over. */
  async leave(): Promise<void> {
    if (!this.#member) return;
    this.#member = undefined;
    await this.#loop.stop();
    await this.#link.query('DELETE FROM members WHERE id = ?', this.#context.id).catch(() => {});
    this.#link.tell({ topic: 'members' });
    await this.#link.stop();
  }

  #onNotice(notice: Notice): void {
    const member = this.#member;
    if (!member) return;
    if (notice.topic === 'members') this.trigger();
    else if (notice.topic === 'answer') this.#requests.onAnswer();
    // A failure is ignored, since the next heartbeat serves waiting questions too.
    else if (notice.topic === 'question') this.#requests.serve(member).catch(() => {});
    else this.#context.emit(notice as Signal);
  }

  async #step(): Promise<number | undefined> {
    const { leaseMs, connections } = this.#context;
    const member = this.#member;
    if (!member) return undefined;
    let hurry = true;
    try {
      await this.#beat(member);
      hurry = this.#leases.isPausing;
      member.onBeat();
    } catch (error) {
      this.#evictsFrom = performance.now() + leaseMs / 2;
      // If the server has gone silent, requests that wait on its sockets would hang until TCP gives up.
      this.#link.drop();
      connections.destroyAll();
      this.#disconnectedAt = performance.now();
      member.onBeat(error);
    }
    return Date.now() + Math.min(leaseMs / BEATS_PER_LEASE, hurry ? QUICK_BEAT_MS : leaseMs);
  }

  async #beat(member: Member): Promise<void> {
    const { id, leaseMs, emit } = this.#context;
    const link = this.#link;
    const leases = this.#leases;
    const startedAt = performance.now();
    await link.open();
    await this.#endAbandonedTransactions();
    const [, , members, held] = await Promise.all([
      this.#renew(member),
      this.#removeDeadMembers(),
      link.query('SELECT id, working FROM members ORDER BY id'),
      link.query('SELECT task FROM leases WHERE member = ?', id),
    ]);
    const workers = members.rows.flatMap((row) => (row.working ? [row.id as string] : []));
    const hadLapsed = performance.now() >= leases.validUntil;
    leases.validUntil = startedAt + leaseMs;
    member.onRenewed(leases.validUntil - performance.now());
    const lost = leases.observe(tasksOf(held), workers);
    if (lost.length > 0) {
      member.onLost(lost);
      emit({ topic: 'leases' });
    }

    if ((await this.#rebalance(member)) || hadLapsed) emit({ topic: 'leases' });

    link.hasListeners = members.rows.length > 1;
    const others = JSON.stringify(members.rows);
    if (others !== this.#others) {
      // Notices may have been lost with a connection or a member, in either direction.
      for (const signal of ALL_SIGNALS) emit(signal);
      for (const notice of [...ALL_SIGNALS, { topic: 'members' } as const]) link.tell(notice);
    } else for (const signal of [{ topic: 'revision' }, { topic: 'routing' }] as const) emit(signal);
    this.#others = others;
    if (link.hasListeners) this.#onNotice({ topic: 'question' });
  }

  /**
   * Ends this daemon's transactions whose connections broke without the server noticing. One that holds the turn's lock
   * would keep every daemon from routing.
   */
  async #endAbandonedTransactions(): Promise<void> {
    if (this.#disconnectedAt === undefined) return;
    await this.#link.query(
      `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
       WHERE application_name = ? AND xact_start < now() - ? * interval '1 ms'`,
      SESSION_PREFIX + this.#context.id,
      Math.ceil(performance.now() - this.#disconnectedAt),
    );
    this.#disconnectedAt = undefined;
  }

  #renew(member: Member): Promise<void> {
    const { id, leaseMs, clock } = this.#context;
    const working = String(this.#leases.hasOffers && member.isAble());
    return clock.sync(async () => {
      const { rows } = await this.#link.query(
        `INSERT INTO members VALUES (?, ?, now() + ? * interval '1 ms', ?, ?) ON CONFLICT (id) DO UPDATE
         SET expires_at = excluded.expires_at, working = excluded.working, record = excluded.record
         RETURNING ${SERVER_TIME} AS time`,
        id,
        member.location,
        leaseMs,
        working,
        JSON.stringify(member.describe()),
      );
      return rows[0].time;
    });
  }

  /** Clears away what dead members left. Nothing here waits for a lock, since a frozen daemon may hold it. */
  async #removeDeadMembers(): Promise<void> {
    const link = this.#link;
    const isGone = (column: string): string => `NOT EXISTS (SELECT FROM members WHERE members.id = ${column})`;
    await Promise.all([
      performance.now() >= this.#evictsFrom && link.query(evict('expires_at < now()')),
      link.query(
        `DELETE FROM leases WHERE task IN (SELECT task FROM leases WHERE ${isGone('member')} FOR UPDATE SKIP LOCKED)`,
      ),
      link.query(
        `DELETE FROM requests WHERE (id, member) IN (SELECT id, member FROM requests WHERE ${isGone('asker')} FOR UPDATE SKIP LOCKED)`,
      ),
    ]);
  }

  /** Claims the tasks that are this daemon's, gives up those that are not, and says whether `holds` has changed. */
  async #rebalance(member: Member): Promise<boolean> {
    const link = this.#link;
    const { id } = this.#context;
    const { claim, giveUp, resumed } = this.#leases.decide(member);
    if (giveUp.length > 0) {
      const text =
        'DELETE FROM leases WHERE task IN (SELECT task FROM leases WHERE member = ? AND task IN ? FOR UPDATE SKIP LOCKED)';
      await link.query(text, id, giveUp);
      link.tell({ topic: 'members' });
    }
    if (claim.length === 0) return resumed || giveUp.length > 0;
    const text = 'INSERT INTO leases SELECT value, ? FROM TEXTS(?) ORDER BY 1 ON CONFLICT DO NOTHING RETURNING task';
    const gained = tasksOf(await link.query(text, id, claim));
    this.#leases.gain(gained);
    return resumed || gained.length + giveUp.length > 0;
  }
}

/** Removes members, and ends their open transactions, whose locks would block every other daemon's turns and leases. */
function evict(which: string): string {
  return `WITH gone AS (DELETE FROM members WHERE ${which} RETURNING id)
    SELECT pg_terminate_backend(pid) FROM gone JOIN pg_stat_activity ON application_name = '${SESSION_PREFIX}' || id
    WHERE usename = current_user AND xact_start IS NOT NULL`;
}

function tasksOf({ rows }: { rows: { task: string }[] }): string[] {
  return rows.map(({ task }) => task);
}
