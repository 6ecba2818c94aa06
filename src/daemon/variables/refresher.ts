import type { Cancel } from '../../base/clock';
import { messageOf, UserError } from '../../base/errors';
import { oneLine } from '../../base/text';
import { parseDuration } from '../../base/units';
import type { SourcedVariable } from '../../control/api';
import type { VariableSource } from '../../graph/specs';
import { storeReferredTo, variableSources } from '../../graph/variable-sources';
import type { Runtime } from '../runtime';
import type { FirstReading, Topology } from '../topology';
import { readVariables } from './read';

const FILE_REFRESH_MS = 2000;
/** A command that has failed is run again within this time, however long its `refresh` is. */
const LONGEST_RETRY_MS = 60_000;

/** Switches from `from` to the same revision with these values, unless an apply has replaced it. Throws if it cannot. */
export type UseValues = (from: FirstReading, values: ReadonlyMap<string, string>) => Promise<void>;

interface Schedule {
  name: string;
  source: VariableSource;
  everyMs: number;
  cancel?: Cancel;
  /** The last value with which the revision could not run. */
  refused?: { value: string; error: string; at: number };
}

/** Reads the entries under `variables` again as they fall due. Whatever fails, the old value stays in use. */
export class VariableRefresher {
  readonly #runtime: Runtime;
  readonly #useValues: UseValues;
  readonly #running = new Set<Promise<void>>();
  readonly #failures = new Map<string, SourcedVariable['failure']>();
  #schedules: Schedule[] = [];
  #reading: FirstReading | undefined;
  #superseded = new AbortController();
  #isStopped = false;

  constructor(runtime: Runtime, useValues: UseValues) {
    this.#runtime = runtime;
    this.#useValues = useValues;
  }

  get status(): SourcedVariable[] | undefined {
    const { topology } = this.#runtime;
    if (!topology?.revision.graph.settings.variables) return undefined;
    return [...variableSources(topology.revision.graph).keys()].map((name) => ({
      name,
      failure: this.#failures.get(name),
      unresolved: storeReferredTo(topology.values.lookup(name) ?? ''),
    }));
  }

  /** An apply has just read every value, so the schedules start afresh. A refresh leaves them as they are. */
  follow({ reading, revision }: Topology): void {
    if (reading === this.#reading || this.#isStopped) return;
    this.#cancelAll();
    this.#reading = reading;
    this.#superseded = new AbortController();
    this.#schedules = [];
    this.#failures.clear();
    for (const [name, source] of variableSources(revision.graph)) {
      const everyMs = refreshOf(source);
      const schedule = { name, source, everyMs };
      const error = reading.errors.get(name);
      this.#schedules.push(schedule);
      if (error !== undefined) this.#failed(name, error);
      this.#setTimer(schedule);
    }
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    this.#cancelAll();
    await Promise.all(this.#running);
  }

  #cancelAll(): void {
    this.#superseded.abort();
    for (const { cancel } of this.#schedules) cancel?.();
  }

  #setTimer(schedule: Schedule): void {
    const { name, everyMs } = schedule;
    const delayMs = this.#failures.has(name) ? Math.min(everyMs, LONGEST_RETRY_MS) : everyMs;
    if (delayMs === Number.POSITIVE_INFINITY) return;
    schedule.cancel = this.#runtime.clock.after(delayMs, () => {
      const refresh = this.#refresh(schedule).finally(() => this.#running.delete(refresh));
      this.#running.add(refresh);
    });
  }

  async #refresh(schedule: Schedule): Promise<void> {
    const { name, source } = schedule;
    const runtime = this.#runtime;
    const { signal } = this.#superseded;
    const { reading, values: variables } = runtime.topology as Topology;
    const { literals } = reading;
    const { values, errors } = await readVariables(new Map([[name, source]]), { runtime, variables, literals, signal });
    if (signal.aborted) return;
    const value = values.get(name);
    const isNew = value !== undefined && value !== variables.lookup(name);
    const error = isNew ? await this.#use(schedule, reading, value) : errors.get(name);
    if (signal.aborted) return;
    if (error === undefined) this.#failures.delete(name);
    else this.#failed(name, error);
    this.#setTimer(schedule);
  }

  /** Gives the reason if the value cannot be used. */
  async #use(schedule: Schedule, reading: FirstReading, value: string): Promise<string | undefined> {
    const { refused } = schedule;
    const now = this.#runtime.clock.now();
    // Preparing a large graph is too much work to repeat every few seconds.
    if (refused?.value === value && now < refused.at + LONGEST_RETRY_MS) return refused.error;
    try {
      await this.#useValues(reading, new Map([[schedule.name, value]]));
      return undefined;
    } catch (cause) {
      const [fault] = (cause instanceof UserError && cause.faults) || [];
      const error = `${fault?.address ?? 'the daemon'} cannot use its new value (${fault?.message ?? messageOf(cause)})`;
      schedule.refused = { value, error, at: now };
      return error;
    }
  }

  #failed(name: string, cause: string): void {
    const { secrets, daemonLog, clock } = this.#runtime;
    const earlier = this.#failures.get(name);
    if (!earlier) daemonLog.report('system.warning', `${name} keeps its old value`, cause);
    this.#failures.set(name, { error: oneLine(secrets.redact(cause), 1000), since: earlier?.since ?? clock.now() });
  }
}

function refreshOf({ file, refresh }: VariableSource): number {
  if (refresh !== undefined) return parseDuration(refresh);
  return file === undefined ? Number.POSITIVE_INFINITY : FILE_REFRESH_MS;
}
