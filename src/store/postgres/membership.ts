import { systemClock } from '../../base/clock';
import { Pump } from '../../base/pump';
import type { Reader, Signal } from '../database';
import type { Member, Peers, Reply } from '../peers';
import { SERVER_TIME, type ServerClock } from './clock';
import { type Connections, SESSION_PREFIX } from './connections';
import { Leases } from './leases';
import { Link, type Notice } from './link';
import { Requests } from './requests';

const BEATS_PER_LEASE = 6;
/** While a task waits to come to rest, or the database to come back. */
const QUICK_BEAT_MS = 200;
const LEAST_PATIENCE_MS = 5000;
const EVERYTHING = (['revision', 'pauses', 'leases', 'wakes'] as const).map((topic): Signal => ({ topic }));

export interface Surroundings {
  id: string;
  leaseMs: number;
  connections: Connections;
  sql: Reader;
  clock: ServerClock;
  /** Hands a signal to this daemon. */
  emit(signal: Signal): void;
}

/** This daemon's place among the others: its heartbeat, and the leases that last as long as that does. */
export class Membership implements Peers {
  readonly #around: Surroundings;
  readonly #leases: Leases;
  readonly #link: Link;
  readonly #requests: Requests;
  readonly #pump = new Pump(
    systemClock,
    () => this.#step(),
    () => {},
  );
  #member: Member | undefined;
  #others = '';
  /** After an outage every member looks dead, so each gets time to say otherwise. */
  #judgesFrom = 0;
  /** When this daemon hung up on all its connections, if the server may not know of that yet. */
  #severedAt: number | undefined;

  constructor(around: Surroundings) {
    const { id, leaseMs, connections, sql } = around;
    this.#around = around;
    this.#leases = new Leases(id, leaseMs / BEATS_PER_LEASE);
    this.#link = new Link(connections, Math.max(LEAST_PATIENCE_MS, leaseMs / 3), {
      onNotice: (notice) => this.#hear(notice),
      onOpen: () => {
        this.#others = 'unknown';
      },
      onClose: () => this.poke(),
    });
    this.#requests = new Requests(sql, this.#link, id);
  }

  async join(member: Member): Promise<void> {
    await this.#around.sql.all(evict('seat = ?'), member.seat);
    await this.#beat(member);
    this.#member = member;
    this.poke();
  }

  poke(): void {
    if (this.#member) this.#pump.poke();
  }

  ask<Answer>(question: unknown, patienceMs: number): Promise<Reply<Answer>[]> {
    return this.#requests.ask(question, patienceMs);
  }

  holds(task: string): boolean {
    if (this.#leases.offer(task)) this.poke();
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
    await this.#pump.stop();
    await this.#link.query('DELETE FROM members WHERE id = ?', this.#around.id).catch(() => {});
    this.#link.tell({ topic: 'members' });
    await this.#link.stop();
  }

  #hear(notice: Notice): void {
    const member = this.#member;
    if (!member) return;
    if (notice.topic === 'members') this.poke();
    else if (notice.topic === 'answer') this.#requests.onAnswer();
    // The next beat looks again.
    else if (notice.topic === 'question') this.#requests.serve(member).catch(() => {});
    else this.#around.emit(notice as Signal);
  }

  async #step(): Promise<number | undefined> {
    const { leaseMs, connections } = this.#around;
    const member = this.#member;
    if (!member) return undefined;
    let hurry = true;
    try {
      await this.#beat(member);
      hurry = this.#leases.isPausing;
      member.onBeat();
    } catch (error) {
      this.#judgesFrom = performance.now() + leaseMs / 2;
      // Without a word from the server, senders would wait on its sockets for as long as TCP does.
      this.#link.drop();
      connections.sever();
      this.#severedAt = performance.now();
      member.onBeat(error);
    }
    return Date.now() + Math.min(leaseMs / BEATS_PER_LEASE, hurry ? QUICK_BEAT_MS : leaseMs);
  }

  async #beat(member: Member): Promise<void> {
    const { id, leaseMs, emit } = this.#around;
    const [link, leases, startedAt] = [this.#link, this.#leases, performance.now()];
    await link.open();
    await this.#endOrphans();
    const [, , members, held] = await Promise.all([
      this.#renew(member),
      this.#reap(),
      link.query('SELECT id, working FROM members ORDER BY id'),
      link.query('SELECT task FROM leases WHERE member = ?', id),
    ]);
    const workers = members.rows.flatMap((row) => (row.working ? [row.id as string] : []));
    const hadLapsed = performance.now() >= leases.validUntil;
    leases.validUntil = startedAt + leaseMs;
    const lost = leases.observe(tasksOf(held), workers);
    if (lost.length > 0) member.onLost(lost);
    if (lost.length > 0) emit({ topic: 'leases' });

    if ((await this.#trade(member)) || hadLapsed) emit({ topic: 'leases' });

    link.hasListeners = members.rows.length > 1;
    const others = JSON.stringify(members.rows);
    if (others !== this.#others) {
      // Notices may have been lost with a connection or a member, in either direction.
      for (const signal of EVERYTHING) emit(signal);
      for (const notice of [...EVERYTHING, { topic: 'members' } as const]) link.tell(notice);
    } else for (const signal of [{ topic: 'revision' }, { topic: 'routing' }] as const) emit(signal);
    this.#others = others;
    if (link.hasListeners) this.#hear({ topic: 'question' });
  }

  /** A transaction whose connection was lost unnoticed by the server would keep the turn from every daemon. */
  async #endOrphans(): Promise<void> {
    if (this.#severedAt === undefined) return;
    await this.#link.query(
      `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
       WHERE application_name = ? AND xact_start < now() - ? * interval '1 ms'`,
      SESSION_PREFIX + this.#around.id,
      Math.ceil(performance.now() - this.#severedAt),
    );
    this.#severedAt = undefined;
  }

  #renew(member: Member): Promise<void> {
    const { id, leaseMs, clock } = this.#around;
    const working = String(this.#leases.hasOffers && member.isAble());
    return clock.sync(async () => {
      const { rows } = await this.#link.query(
        `INSERT INTO members VALUES (?, ?, now() + ? * interval '1 ms', ?, ?) ON CONFLICT (id) DO UPDATE
         SET expires_at = excluded.expires_at, working = excluded.working, record = excluded.record
         RETURNING ${SERVER_TIME} AS time`,
        ...[id, member.seat, leaseMs, working, JSON.stringify(member.describe())],
      );
      return rows[0].time;
    });
  }

  /** Clears away what dead members left. Nothing here waits for a lock, since a frozen one may hold any. */
  async #reap(): Promise<void> {
    const link = this.#link;
    const isGone = (column: string): string => `NOT EXISTS (SELECT FROM members WHERE members.id = ${column})`;
    await Promise.all([
      performance.now() >= this.#judgesFrom && link.query(evict('expires_at < now()')),
      link.query(
        `DELETE FROM leases WHERE task IN (SELECT task FROM leases WHERE ${isGone('member')} FOR UPDATE SKIP LOCKED)`,
      ),
      link.query(
        `DELETE FROM requests WHERE (id, member) IN (SELECT id, member FROM requests WHERE ${isGone('asker')} FOR UPDATE SKIP LOCKED)`,
      ),
    ]);
  }

  /** Claims the tasks that are this daemon's, gives up those that are not, and says whether `holds` has changed. */
  async #trade(member: Member): Promise<boolean> {
    const [link, { id }] = [this.#link, this.#around];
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

/** Ends their open transactions too, which would keep the turn, and their leases, from everyone else. */
function evict(which: string): string {
  return `WITH gone AS (DELETE FROM members WHERE ${which} RETURNING id)
    SELECT pg_terminate_backend(pid) FROM gone JOIN pg_stat_activity ON application_name = '${SESSION_PREFIX}' || id
    WHERE usename = current_user AND xact_start IS NOT NULL`;
}

function tasksOf({ rows }: { rows: { task: string }[] }): string[] {
  return rows.map(({ task }) => task);
}
