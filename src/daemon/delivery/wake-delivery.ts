import { sleep } from '../../base/clock';
import { messageOf } from '../../base/errors';
import type { JsonObject } from '../../base/json';
import { oneLine, visible } from '../../base/text';
import { formatSpend } from '../../base/units';
import { envelop } from '../../engine/envelope';
import type { Answer } from '../../engine/gate/gate';
import { nextTryAt } from '../../engine/gate/retry';
import { entryFor, logAttempt, type Subject } from '../../engine/log-entries';
import { wouldTake } from '../../engine/would-take';
import type { Emission, OrgEvent } from '../../graph/event';
import { isRunFailure, type Reason } from '../../graph/reason';
import type { EndedRun } from '../../graph/run';
import { keyOfGroup } from '../../graph/turn';
import type { Delivery, Wake } from '../../sdk/actor';
import { mapMembers } from '../../sdk/config/shape';
import { LeaseLost } from '../../store/database';
import type { DueWake, Settlement } from '../../store/wakes';
import type { FaultReporter } from '../fault-reporter';
import { announce, eventsFrom, SYSTEM, systemEmission } from '../intake';
import { RunRecorder } from '../runs/recorder';
import type { ToolListener } from '../runs/tool-listener';
import type { Runtime } from '../runtime';
import type { LiveActor } from '../topology';
import { RunningAttempt } from './attempt';
import { UnusableConfig, type WakeTemplates } from './wake-templates';

const LONGEST = { reason: 1000, output: 64 * 1024 };
const SETTLE_AGAIN_MS = 1000;

/** `text` is the delivery's own reason, without secrets. */
function reasonOf(delivery: Delivery, text: string): Reason | undefined {
  if (delivery.status !== 'delivered') return { code: delivery.status, text };
  const outcome = delivery.run?.outcome.code;
  if (delivery.failed) return { code: isRunFailure(outcome) ? outcome : 'run_failed', text };
  return text === '' ? undefined : { code: 'delivered', text };
}

/** One wake, from the moment that it is taken from its queue until the result of the attempt is on disk. */
export class WakeDelivery {
  readonly due: DueWake;
  readonly actor: LiveActor;
  readonly startedAt: number;
  /** Only for an actor that starts runs. */
  run: RunRecorder | undefined;
  /** Resolves with the actor's reply. The actor's queue sets this and `recorded` as it sends the wake. */
  ended!: Promise<Delivery>;
  /** Resolves once the result is on disk. */
  recorded!: Promise<void>;
  readonly #runtime: Runtime;
  /** What was left of the actor's `spend` when it started. */
  readonly #maxCostUsd: number | undefined;
  #ranOutOfSpend = false;
  #attempt: RunningAttempt | undefined;
  #wake: Wake | undefined;
  #cancelledFor: Reason | undefined;

  constructor(runtime: Runtime, actor: LiveActor, due: DueWake, maxCostUsd: number | undefined) {
    this.#maxCostUsd = maxCostUsd;
    this.#runtime = runtime;
    this.actor = actor;
    this.due = due;
    this.startedAt = runtime.clock.now();
  }

  /** Whether the attempt was interrupted or its actor has been replaced. Its failure then does not count. */
  get isOutdated(): boolean {
    const { topology } = this.#runtime;
    const actor = topology?.actors.get(topology.routing.routes.get(this.due.route)?.actor ?? this.actor.uid);
    return Boolean(this.#attempt?.interrupted) || actor?.instance !== this.actor.instance;
  }

  interrupt(why: string): void {
    this.#attempt?.interrupt(why);
  }

  /** Ends the attempt, and discards the wake with that reason unless the attempt still ends it by itself. */
  cancel(reason: Reason): void {
    this.#cancelledFor ??= reason;
    this.interrupt('it was cancelled');
  }

  /** Makes one attempt, and gives the actor's reply. It never rejects: a failure is a reply too. */
  async send(events: OrgEvent[], templates: WakeTemplates, tools: ToolListener): Promise<Delivery> {
    const { due, actor } = this;
    const { instanceTracker, clock, daemonLog } = this.#runtime;
    instanceTracker.acquire(actor.instance);
    try {
      const found = templates.of(due, actor);
      const template = found instanceof Promise ? await found : found;
      const wake = template.wake(
        due.id,
        events,
        due.batched === 1,
        keyOfGroup(due.orderKey),
        due.is_notice ? await this.#runtime.store.wakes.subjectOf(due) : undefined,
      );
      this.#wake = wake;
      if (this.#cancelledFor) return { status: 'retry', reason: 'it was cancelled' };
      if (daemonLog.isRead)
        daemonLog.log({ ...entryFor('deliver.attempt', this.startedAt, this.#about(wake.event)), wake_id: due.id });
      if (actor.definition.agent && due.attempts === 0) {
        void announce(
          this.#runtime,
          systemEmission('run.started', this.#names(), { cause: due.id, deliveryId: `run ${due.id}` }),
        );
      }
      if (actor.definition.reportsStop) {
        const start = { wake: due.id, route: due.route, actor: actor.uid, key: wake.key, startedAt: this.startedAt };
        this.run = new RunRecorder(this.#runtime, start, tools.grant({ actor: actor.name, wake }));
      }
      this.#attempt = new RunningAttempt(actor, wake, clock, this.run, this.#maxCostUsd);
      return this.#retryIfOutOfSpend(await this.#attempt.result);
    } catch (error) {
      return { status: error instanceof UnusableConfig ? 'rejected' : 'retry', reason: messageOf(error) };
    } finally {
      instanceTracker.release(actor.instance);
    }
  }

  /**
   * A run that was stopped only because earlier ones had used part of the `spend` has not failed: its wake waits for
   * more. One that used all of it alone could never finish, so that one stays a failure.
   */
  #retryIfOutOfSpend(delivery: Delivery): Delivery {
    const { run, output } = delivery;
    const left = this.#maxCostUsd;
    const { spend } = this.actor;
    if (run?.outcome.code !== 'max_budget' || !spend || left === undefined) return delivery;
    if (left >= spend.usd || (run.costUsd ?? 0) < left) return delivery;
    this.#ranOutOfSpend = true;
    const reason = `Its run was stopped when it had used what was left of ${formatSpend(spend)}`;
    return { status: 'retry', busy: true, reason, run, output };
  }

  /** What the result tells the gate about the actor. */
  answerOf(delivery: Delivery): Answer {
    if (this.isOutdated || this.#cancelledFor) return { kind: 'inconclusive' };
    if (delivery.status !== 'retry') return { kind: 'answered' };
    if (delivery.busy) return { kind: 'inconclusive' };
    return { kind: 'failed', error: this.#textOf(delivery), retryAfterMs: delivery.retryAfterMs };
  }

  /** Records the result, trying until the store takes it. If `stopping` ends that, the wake is simply sent again. */
  async record(delivery: Delivery, stopping: AbortSignal): Promise<Settlement> {
    const { store, clock, faults } = this.#runtime;
    const settlement = this.#settlementOf(delivery);
    this.run?.end(this.actor.name, this.#endedRun(delivery, settlement));
    if (isRunFailure(settlement.reason?.code) && !(await this.#isTakenUp(delivery))) settlement.state = 'dead';
    const emissions = this.#emissionsOf(delivery, settlement);
    this.#report(settlement, delivery);
    let faultReporter: FaultReporter | undefined;
    for (;;) {
      try {
        if (this.run) await this.run.saveEnd();
        if (emissions.length > 0) settlement.events = await eventsFrom(this.#runtime, SYSTEM, emissions);
        await store.wakes.settle(settlement);
        break;
      } catch (error) {
        if (error instanceof LeaseLost || stopping.aborted) break;
        faultReporter ??= faults.reporter('Cannot record a delivery');
        faultReporter.failed(error);
        await sleep(clock, SETTLE_AGAIN_MS, stopping);
      }
    }
    faultReporter?.clear();
    this.run?.tools.stopRedacting();
    return settlement;
  }

  /**
   * How the run ended. An actor that was cut short may have had no time to report its run, so one is assumed. Any other
   * actor that reports no run did not start one.
   */
  #endedRun({ run }: Delivery, { state, reason }: Settlement): EndedRun | undefined {
    if (state === 'discarded') return { ...run, outcome: { code: 'cancelled' }, reason };
    if (run) return { ...run, reason };
    if (this.#attempt?.interrupted) return { outcome: { code: 'interrupted' }, reason };
    return this.#attempt?.timedOut ? { outcome: { code: 'timeout' }, reason } : undefined;
  }

  /** Whether a route takes the failed run's `actor.stopped`, and so decides what follows from the failure. */
  async #isTakenUp({ events = [] }: Delivery): Promise<boolean> {
    const { topology, clock } = this.#runtime;
    const stopped = events.find(({ type }) => type === 'actor.stopped');
    if (!stopped || !topology) return false;
    const at = clock.now();
    const event = envelop(stopped, SYSTEM.name, at);
    return wouldTake(topology.routing, {
      seq: 0,
      at,
      source: SYSTEM.uid,
      event,
      bytes: 0,
      hops: 0,
      causeRoute: this.due.route,
    });
  }

  #textOf({ reason = '' }: Delivery): string {
    return oneLine(this.#runtime.secrets.redact(reason), LONGEST.reason);
  }

  /** Decides from the actor's reply what becomes of the wake: it has ended, or is queued for another attempt. */
  #settlementOf(delivery: Delivery): Settlement {
    const { clock, secrets, topology } = this.#runtime;
    const { due, actor } = this;
    const { startedAt } = this;
    const now = clock.now();
    const route = topology?.routing.routes.get(due.route);
    const text = this.#textOf(delivery);
    const settlement: Settlement = {
      wake: due,
      actor: actor.uid,
      state: delivery.status === 'rejected' ? 'dead' : delivery.status === 'retry' ? 'queued' : delivery.status,
      startedAt,
      ms: Math.max(0, now - startedAt),
      dueAt: 0,
      budget: route?.policy.budget,
      reason: reasonOf(delivery, text),
      output: delivery.output && visible(secrets.redact(delivery.output)).slice(-LONGEST.output),
    };
    if (delivery.status !== 'retry') return settlement;
    if (this.#cancelledFor) return { ...settlement, state: 'discarded', reason: this.#cancelledFor };
    // The wait until `spend` allows another run may be longer than retries go on for, so their time starts anew.
    if (this.#ranOutOfSpend) return { ...settlement, restartsRetries: true };
    if (this.isOutdated) return settlement;
    const failure = {
      attempts: due.attempts + 1,
      firstTryAt: due.first_try_at ?? startedAt,
      now,
      retryAfterMs: delivery.retryAfterMs,
    };
    // Waiting for a busy session is no failed attempt, so `max_attempts` does not end it.
    const policy = route?.spec.then.delivery?.retry;
    const dueAt = nextTryAt(delivery.busy ? { ...policy, max_attempts: undefined } : policy, failure, Math.random());
    if (dueAt !== undefined) return { ...settlement, dueAt };
    return { ...settlement, state: 'dead', reason: { code: 'gave_up', attempts: failure.attempts, text } };
  }

  #emissionsOf({ events = [] }: Delivery, { state, reason }: Settlement): Emission[] {
    const { id } = this.due;
    // A run may have printed a secret that it was given. Keys and our own names stay, since routes match on them.
    const own = Object.values(this.#names());
    const redacted = (value: unknown): unknown => {
      if (typeof value !== 'string') return mapMembers(value, redacted);
      return own.includes(value) ? value : this.#runtime.secrets.redact(value);
    };
    const emissions = events.map((each): Emission => ({ ...each, payload: redacted(each.payload), cause: id }));
    if (state === 'dead' && reason) {
      const payload = {
        ...this.#names(),
        reason: this.#runtime.daemonLog.describeReason(reason),
        reason_code: reason.code,
      };
      emissions.push(systemEmission('delivery.dead', payload, { cause: id }));
    }
    // A commit that seemed to fail may have succeeded. These ids keep a second try from storing the events twice.
    const attempt = `${id} ${this.startedAt}`;
    return emissions.map((each, index) => ({ deliveryId: `${attempt} ${index}`, ...each }));
  }

  #report({ state, reason, output, startedAt, ms }: Settlement, { cause }: Delivery): void {
    const { activity, daemonLog } = this.#runtime;
    const counts = activity.actor(this.actor.uid);
    const wentWell = state === 'delivered' || state === 'skipped';
    // An attempt that the daemon cut short in these ways says nothing about the actor's health.
    if (state !== 'discarded' && !this.#ranOutOfSpend) {
      counts[wentWell ? 'delivered' : 'failed']++;
      const failure = wentWell && !isRunFailure(reason?.code) ? undefined : reason;
      // A program's last line usually says why it failed, which its exit status does not.
      const lastLine = isRunFailure(failure?.code) && output?.trim().split('\n').at(-1)?.slice(-200);
      counts.lastError = failure && [daemonLog.describeReason(failure), lastLine].filter(Boolean).join(': ');
      counts.lastErrorCode = failure?.code;
      counts.lastCause = failure && cause;
    }
    const wake = this.#wake;
    if (!wake) return;
    activity.onAttempt?.(wake.route, this.actor.name, ms);
    if (!daemonLog.isRead) return;
    if (this.due.is_notice) {
      const { session_key, pending_count } = wake.event.payload as JsonObject;
      daemonLog.note('inbox.notify', {
        route: wake.route,
        target: this.actor.name,
        wake_id: wake.id,
        metadata: { session_key, pending_count },
        ...(wentWell
          ? { result: 'delivered' }
          : { result: 'failed', error: reason && daemonLog.describeReason(reason), reason_code: reason?.code }),
      });
    }
    for (const event of wake.events) {
      logAttempt(daemonLog, this.#about(event), wake.id, state === 'queued' ? 'retry' : state, {
        at: startedAt,
        ms,
        reason,
      });
    }
  }

  #about(event: OrgEvent): Subject {
    return { event, route: this.#wake?.route, actor: this.actor.name };
  }

  #names(): { actor: string; route?: string; wake_id: string } {
    return { actor: this.actor.name, route: this.#wake?.route, wake_id: this.due.id };
  }
}
