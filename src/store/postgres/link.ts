import type { Client, QueryResult } from 'pg';
import { systemClock } from '../../base/clock';
import { WorkLoop } from '../../base/work-loop';
import type { Uid } from '../../graph/revision';
import type { Parameter, Signal } from '../database';
import { type Connections, query } from './connections';

/** A signal, or the news that members or leases have changed, or that a question or an answer is waiting. */
export type Notice = Signal | { topic: 'members' | 'question' | 'answer' };

/** A notification may not pass 8,000 bytes. */
const MOST_ACTORS_NAMED = 500;
/** Whoever stores an event routes it too, so the others need to hear of it only now and then. */
const ROUTING_GAP_MS = 50;

/**
 * The connection that carries heartbeats and notices. Notices are sent here, after their transaction, since
 * PostgreSQL commits transactions that notify one at a time. Notices are lost while it is closed, so
 * `onOpen` must read again whatever they would have announced.
 */
export class Link {
  /** While no other daemon is known, only `members` notices are sent. */
  hasListeners = false;
  readonly #connections: Connections;
  readonly #timeoutMs: number;
  readonly #events: { onNotice(notice: Notice): void; onOpen(): void; onClose(): void };
  readonly #loop = new WorkLoop(
    systemClock,
    () => this.#flush(),
    () => this.drop(),
  );
  readonly #topics = new Set<Notice['topic']>();
  #actors: Set<Uid> | undefined = new Set();
  #routingAt = 0;
  #client: Client | undefined;

  constructor(
    connections: Connections,
    timeoutMs: number,
    events: { onNotice(notice: Notice): void; onOpen(): void; onClose(): void },
  ) {
    this.#connections = connections;
    this.#timeoutMs = timeoutMs;
    this.#events = events;
  }

  async open(): Promise<void> {
    if (this.#client) return;
    const client = await this.#connections.dedicated(this.#timeoutMs);
    const [listening] = await Promise.all([
      client.query('SELECT pg_backend_pid() AS pid'),
      client.query('LISTEN orgloop'),
    ]);
    client.on('notification', ({ processId, payload = '[]' }) => {
      if (processId !== listening.rows[0].pid) for (const notice of JSON.parse(payload)) this.#events.onNotice(notice);
    });
    client.once('end', () => {
      if (this.#client === client) this.drop();
    });
    this.#client = client;
    this.#events.onOpen();
  }

  async query(text: string, ...parameters: Parameter[]): Promise<QueryResult> {
    if (!this.#client) throw new Error('The connection to the database was lost');
    return query(this.#client, text, parameters);
  }

  tell(notice: Notice): void {
    if (!this.hasListeners && notice.topic !== 'members') return;
    this.#topics.add(notice.topic);
    if (notice.topic === 'wakes') {
      for (const actor of notice.actors ?? []) this.#actors?.add(actor);
      if (!notice.actors || (this.#actors?.size ?? 0) > MOST_ACTORS_NAMED) this.#actors = undefined;
    }
    this.#loop.trigger();
  }

  drop(): void {
    const client = this.#client;
    this.#client = undefined;
    client?.connection.stream.destroy();
    if (client) this.#events.onClose();
  }

  /** Sends what is still to be told. */
  async stop(): Promise<void> {
    await this.#loop.stop();
    this.#routingAt = 0;
    await this.#flush().catch(() => this.drop());
  }

  async #flush(): Promise<number | undefined> {
    const holdsBack = this.#topics.size === 1 && this.#topics.has('routing') && performance.now() < this.#routingAt;
    if (holdsBack) return Date.now() + Math.ceil(this.#routingAt - performance.now());
    const due = [...this.#topics].filter((topic) => topic !== 'routing' || performance.now() >= this.#routingAt);
    if (due.length === 0 || !this.#client) return undefined;
    const actors = this.#actors && [...this.#actors];
    const notices = due.map((topic) => (topic === 'wakes' ? { topic, actors } : { topic }));
    for (const topic of due) this.#topics.delete(topic);
    this.#actors = new Set();
    if (due.includes('routing')) this.#routingAt = performance.now() + ROUTING_GAP_MS;
    await this.query("SELECT pg_notify('orgloop', ?)", JSON.stringify(notices));
    return 0;
  }
}
