import { WorkLoop } from '../../base/work-loop';
import type { ControlApi } from '../../control/api';
import type { LogEntry } from '../../graph/log-entry';
import type { Reply } from '../../store/peers';
import type { Runtime } from '../runtime';

type Page = Awaited<ReturnType<ControlApi['tail']>>;

export interface TailQuestion {
  topic: 'tail';
  /** By node, how far its log has been read. */
  after: Record<string, number>;
}

const FETCH_EVERY_MS = 250;
/** Longer than a follower's request waits, so that one that keeps asking never misses an entry. */
const FOLLOW_FOR_MS = 30_000;

/** While someone follows this daemon's log, copies the other daemons' entries into what they see. */
export class LogRelay {
  readonly #runtime: Runtime;
  readonly #ask: (question: TailQuestion) => Promise<Reply<Page>[]>;
  readonly #loop: WorkLoop;
  readonly #relayed = new WeakSet<LogEntry>();
  #after: TailQuestion['after'] = {};
  #until = 0;

  constructor(runtime: Runtime, ask: (question: TailQuestion) => Promise<Reply<Page>[]>) {
    this.#runtime = runtime;
    this.#ask = ask;
    this.#loop = new WorkLoop(
      runtime.clock,
      () => this.#fetch(),
      (error) => runtime.daemonLog.report('system.error', "Cannot read the other nodes' logs", error),
    );
  }

  async tail(query: { after?: number }): Promise<Page> {
    const { clock, daemonLog, store } = this.#runtime;
    const isNew = this.#until < clock.now();
    this.#until = clock.now() + FOLLOW_FOR_MS;
    if (isNew && store.database.peers) {
      this.#after = {};
      // The others keep entries only once they have been asked.
      await this.#fetch().finally(this.#loop.trigger);
    }
    return daemonLog.tail(query);
  }

  ownEntries(after: number | undefined): Page {
    const page = this.#runtime.daemonLog.peek(after);
    return { ...page, entries: page.entries.filter((entry) => !this.#relayed.has(entry)) };
  }

  stop(): Promise<void> {
    return this.#loop.stop();
  }

  async #fetch(): Promise<number | undefined> {
    const { clock, daemonLog } = this.#runtime;
    if (this.#until < clock.now()) return undefined;
    for (const { node, answer } of await this.#ask({ topic: 'tail', after: this.#after })) {
      if (!answer) continue;
      this.#after[node.id] = answer.position;
      if (answer.missed > 0)
        daemonLog.report('system.warning', `Node ${node.id}`, 'logs faster than it can be followed');
      for (const entry of answer.entries) {
        this.#relayed.add(entry);
        daemonLog.keep(entry);
      }
    }
    return clock.now() + FETCH_EVERY_MS;
  }
}
