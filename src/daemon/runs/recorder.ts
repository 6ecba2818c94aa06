import { hostname } from 'node:os';
import type { Cancel } from '../../base/clock';
import { idSequence } from '../../base/ids';
import { stringifyJson } from '../../base/json';
import { shorten } from '../../base/text';
import type { EndedRun, RunProgress, TranscriptEntry } from '../../graph/run';
import type { RunState } from '../../store/runs';
import type { Runtime } from '../runtime';
import type { ToolGrant } from './tool-listener';
import { Transcript } from './transcript';

/** How soon a run is saved after it has done something, and how often while it is silent. */
const SAVE_AFTER_MS = { activity: 250, silence: 10_000 };
const MOST = { denials: 50, commits: 100, text: 1000 };

const nextId = idSequence();

type Start = Pick<RunState, 'wake' | 'route' | 'actor' | 'key' | 'startedAt'>;

/** Saves one run while it goes on, so that it can be followed, and is not forgotten if the daemon dies. */
export class RunRecorder {
  readonly id = `run_${nextId()}`;
  readonly tools: ToolGrant;
  readonly #runtime: Runtime;
  readonly #start: Start;
  readonly #transcript = new Transcript();
  #readProgress = (): RunProgress => ({});
  #cancelTimer: Cancel | undefined;
  #savesSoon = false;
  #saving: Promise<void> | undefined;
  #hasEnded = false;
  #ending: (EndedRun & { lastAt: number }) | undefined;

  constructor(runtime: Runtime, start: Start, tools: ToolGrant) {
    this.tools = tools;
    this.#runtime = runtime;
    this.#start = start;
    this.#saveSoon();
  }

  /** What it has cost so far, if that is known. */
  get costUsd(): number | undefined {
    return (this.#ending ?? this.#readProgress()).costUsd;
  }

  readonly transcribe = (entry: TranscriptEntry): void => {
    if (this.#hasEnded) return;
    this.#transcript.add(entry, this.#runtime.clock.now());
    this.#saveSoon();
  };

  readonly watchProgress = (read: () => RunProgress): void => {
    this.#readProgress = read;
  };

  /** With no `run`, the attempt turned out to start none. */
  end(actor: string, run: EndedRun | undefined): void {
    this.#hasEnded = true;
    this.tools.revoke();
    this.#cancelTimer?.();
    this.#ending = run && { ...this.#readProgress(), ...this.#cleaned(run), lastAt: this.#runtime.clock.now() };
    if (this.#ending) this.#runtime.activity.onRun?.(actor, this.#ending);
  }

  /** Call it after `end`, and again if it fails. */
  async saveEnd(): Promise<void> {
    await this.#saving;
    if (this.#ending) await this.#save();
    else if (this.#saving) await this.#runtime.store.runs.remove(this.id);
  }

  #saveSoon(): void {
    if (this.#savesSoon) return;
    this.#savesSoon = true;
    this.#saveAfter(SAVE_AFTER_MS.activity);
  }

  #saveAfter(ms: number): void {
    this.#cancelTimer?.();
    this.#cancelTimer = this.#runtime.clock.after(ms, () => {
      this.#saving = this.#saveProgress();
    });
  }

  async #saveProgress(): Promise<void> {
    await this.#saving;
    if (this.#hasEnded) return;
    this.#savesSoon = false;
    this.#saveAfter(SAVE_AFTER_MS.silence);
    // The next save makes up for a failure, and the last one is tried until it works.
    await this.#save().catch((error) => this.#runtime.daemonLog.report('system.error', 'Cannot record a run', error));
  }

  async #save(): Promise<void> {
    const { store, clock, secrets } = this.#runtime;
    const latest = this.#ending ?? { ...this.#readProgress(), lastAt: clock.now() };
    const { added, omitted } = this.#transcript.change();
    await store.runs.save(
      { ...this.#start, ...latest, id: this.id, host: hostname() },
      { added: added.map((entry) => ({ ...entry, text: secrets.redact(entry.text) })), omitted },
    );
    this.#transcript.markSaved(added);
  }

  /** Bounds what the agent wrote, and takes the secrets out of it. */
  #cleaned(run: EndedRun): EndedRun {
    const clean = (text: string): string => shorten(this.#runtime.secrets.redact(text), MOST.text);
    return {
      ...run,
      denials: run.denials
        ?.slice(0, MOST.denials)
        .map(({ tool, input }) => ({ tool, input: clean(stringifyJson(input ?? {})) })),
      commits: run.commits?.slice(-MOST.commits).map(({ sha, subject }) => ({ sha, subject: clean(subject) })),
    };
  }
}
