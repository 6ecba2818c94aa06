// What a daemon does with and for the others on its database. On SQLite there are none, and every question finds nobody.
import { hostname } from 'node:os';
import { digest } from '../../base/digest';
import { messageOf, UserError } from '../../base/errors';
import type { DaemonStatus } from '../../control/api';
import type { RunningWake } from '../../engine/gate/former-attempts';
import type { Reason, Wait } from '../../graph/reason';
import type { NodeRecord } from '../../graph/records';
import type { Uid } from '../../graph/revision';
import { endTiedProgramsIn } from '../../sdk/process/deadline';
import type { Reply } from '../../store/peers';
import type { Proposal, Reconciler } from '../apply/reconciler';
import type { Dispatcher } from '../delivery/dispatcher';
import type { WaitQuery } from '../delivery/waits';
import type { Runtime } from '../runtime';
import { LogRelay, type TailQuestion } from './log';
import { mergeStatus, type NodeReport } from './status';

type Question =
  | { topic: 'check-proposal'; proposal: Proposal }
  | { topic: 'waits'; queries: WaitQuery[] }
  | { topic: 'cancel-run'; id: string; reason: Reason }
  | { topic: 'catch-up' | 'running' | 'run-ids' | 'status' }
  | { topic: 'close-breakers'; actors?: readonly Uid[] }
  | TailQuestion;

/** The answer to one of a list of queries, from the daemon that serves its actor. */
interface ServedWait {
  index: number;
  wait?: Wait;
}

/** Preparing a revision may load plugins, and a run needs time to end; the rest is answered from memory. */
const TIMEOUT_MS = { prepare: 45_000, cancel: 20_000, memory: 3000 };

/** Attempts end a little before the lease does, so that they are over when another node starts the same wakes. */
const USABLE_SHARE_OF_LEASE = 0.9;

interface Parts {
  reconciler: Reconciler;
  dispatcher: Dispatcher;
  record(): NodeRecord;
  ownStatus(): DaemonStatus;
  /** It has been told to stop, so the others should take its tasks. */
  isLeaving(): boolean;
  isStopping(): boolean;
}

export class Cluster {
  readonly log: LogRelay;
  readonly #runtime: Runtime;
  readonly #parts: Parts;
  #leaseTimer: NodeJS.Timeout | undefined;

  constructor(runtime: Runtime, parts: Parts) {
    this.#runtime = runtime;
    this.#parts = parts;
    this.log = new LogRelay(runtime, (question) => this.#ask(question, TIMEOUT_MS.memory));
  }

  async join(): Promise<void> {
    const { store, folder, settings, activity, daemonLog, secrets } = this.#runtime;
    const { dispatcher, record, isLeaving } = this.#parts;
    await store.database.peers?.join({
      location: digest(`${hostname()} ${folder.dir} ${settings.hooks.port}`),
      describe: record,
      isAble: () => !isLeaving() && activity.revisionError === undefined,
      isBusy: (task) => dispatcher.isBusyWith(task),
      onLost: (tasks) => dispatcher.abandon('another node took over', tasks),
      onRenewed: (ms) => this.#endAttemptsIn(ms * USABLE_SHARE_OF_LEASE),
      onBeat(error) {
        activity.storeError = error === undefined ? undefined : secrets.redact(messageOf(error));
        if (error !== undefined) daemonLog.report('system.error', 'Cannot reach the database', error);
      },
      answer: (question) => this.#answer(question as Question),
    });
  }

  /** Throws `apply-refused` unless every other daemon could run it. */
  async checkProposal(proposal: Proposal): Promise<void> {
    const replies = await this.#ask<{ refusal?: string }>({ topic: 'check-proposal', proposal }, TIMEOUT_MS.prepare);
    const refusals = replies.flatMap(({ node, answer }) => {
      if (!answer) return `Node ${node.id} did not say in time whether it can run this revision.`;
      return answer.refusal === undefined ? [] : `Node ${node.id}: ${answer.refusal}`;
    });
    if (refusals.length === 0) return;
    throw new UserError(
      'apply-refused',
      refusals.join('\n'),
      "Nothing was changed. Every node needs the same variables; for a secret written in the YAML, use a variable, or give every node's state folder the same literals.key.",
    );
  }

  /** Resolves once the others run the latest revision. One that cannot be told finds out at its next heartbeat. */
  async spread(): Promise<void> {
    await this.#ask({ topic: 'catch-up' }, TIMEOUT_MS.prepare).catch(() => {});
  }

  /** Of these actors, or of all. */
  async closeBreakers(actors?: readonly Uid[]): Promise<void> {
    this.#parts.dispatcher.closeBreakers(actors);
    await this.#ask({ topic: 'close-breakers', actors }, TIMEOUT_MS.memory);
  }

  /** What each other daemon is delivering. */
  running(): Promise<Reply<RunningWake[]>[]> {
    return this.#ask({ topic: 'running' }, TIMEOUT_MS.memory);
  }

  /** The ids of the runs that any daemon has under way. Undefined if one did not answer. */
  async runIds(): Promise<string[] | undefined> {
    const replies = await this.#ask<string[]>({ topic: 'run-ids' }, TIMEOUT_MS.memory);
    if (replies.some(({ answer }) => !answer)) return undefined;
    return [...this.#parts.dispatcher.runIds(), ...replies.flatMap(({ answer }) => answer ?? [])];
  }

  /** Says whether some daemon had that run under way. */
  async cancelRun(id: string, reason: Reason): Promise<boolean> {
    if ((await this.#cancelOwnRun(id, reason)).found) return true;
    const replies = await this.#ask<{ found: boolean }>({ topic: 'cancel-run', id, reason }, TIMEOUT_MS.cancel);
    return replies.some(({ answer }) => answer?.found);
  }

  /** Each query is answered by the daemon that serves its actor, or else from what this one knows. */
  async waits(queries: WaitQuery[]): Promise<(Wait | undefined)[]> {
    const { dispatcher } = this.#parts;
    const waits = await dispatcher.waits(queries);
    if (queries.every(({ actor }) => dispatcher.serves(actor))) return waits;
    const replies = await this.#ask<ServedWait[]>({ topic: 'waits', queries }, TIMEOUT_MS.memory);
    for (const { index, wait } of replies.flatMap(({ answer }) => answer ?? [])) waits[index] = wait;
    return waits;
  }

  async status(): Promise<DaemonStatus> {
    const { activity, secrets } = this.#runtime;
    const replies = await this.#ask<NodeReport>({ topic: 'status' }, TIMEOUT_MS.memory).catch((error) => {
      activity.storeError ??= secrets.redact(messageOf(error));
      return [];
    });
    return replies.length === 0 ? this.#parts.ownStatus() : mergeStatus(this.#report(), replies);
  }

  async #ask<Answer>(question: Question, timeoutMs: number): Promise<Reply<Answer>[]> {
    return (await this.#runtime.store.database.peers?.ask<Answer>(question, timeoutMs)) ?? [];
  }

  async #answer(question: Question): Promise<object> {
    const { reconciler, dispatcher, record, isStopping } = this.#parts;
    if (question.topic === 'status') return this.#report();
    if (question.topic === 'tail') return this.log.ownEntries(question.after[record().id]);
    if (question.topic === 'running') return dispatcher.running();
    if (question.topic === 'run-ids') return dispatcher.runIds();
    if (question.topic === 'cancel-run') return this.#cancelOwnRun(question.id, question.reason);
    if (question.topic === 'waits') return this.#servedWaits(question.queries);
    if (isStopping()) return {};
    if (question.topic === 'close-breakers') dispatcher.closeBreakers(question.actors);
    try {
      if (question.topic === 'catch-up') await reconciler.catchUp();
      if (question.topic === 'check-proposal') await reconciler.checkProposal(question.proposal);
      return {};
    } catch (error) {
      return { refusal: this.#runtime.secrets.redact(messageOf(error)) };
    }
  }

  /**
   * Ends this daemon's attempts in `ms`, unless its lease is renewed first. A daemon that cannot reach the database has
   * to assume that another has taken over its actors.
   */
  #endAttemptsIn(ms: number): void {
    clearTimeout(this.#leaseTimer);
    this.#leaseTimer = setTimeout(() => this.#parts.dispatcher.abandon("this node's lease ran out"), ms).unref();
    endTiedProgramsIn(ms);
  }

  async #cancelOwnRun(id: string, reason: Reason): Promise<{ found: boolean }> {
    return { found: (await this.#parts.dispatcher.cancel(({ run }) => run?.id === id, reason)) > 0 };
  }

  async #servedWaits(queries: WaitQuery[]): Promise<ServedWait[]> {
    const { dispatcher } = this.#parts;
    const waits = await dispatcher.waits(queries);
    return queries.flatMap(({ actor }, index) => (dispatcher.serves(actor) ? { index, wait: waits[index] } : []));
  }

  #report(): NodeReport {
    const { topology } = this.#runtime;
    const served = [...(topology?.actors.values() ?? [])].filter(({ uid }) => this.#parts.dispatcher.serves(uid));
    return { status: this.#parts.ownStatus(), serves: served.map(({ name }) => name) };
  }
}
