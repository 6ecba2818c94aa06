import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../base/errors';
import { parseDuration } from '../../base/units';
import type { ExecConfig } from '../../generated/actor-exec';
import type { Actor, Attempt, Delivery, Wake } from '../../sdk/actor';
import type { Finding, PluginContext } from '../../sdk/plugin';
import { probeExec } from './probe';
import { reportRun } from './report';
import type { Run } from './run';
import { Runner } from './runner';
import { WorkspaceCleanup } from './workspace/cleanup';
import { writeRecord } from './workspace/records';
import { WorkspaceRefusal } from './workspace/target';
import { type Workspace, Workspaces } from './workspace/workspaces';

/** Beyond this, a long outage would fill the conversation with copies of one message, each of which costs tokens. */
const MOST_COPIES_OF_MESSAGE = 5;

export function createActor(config: ExecConfig, context: PluginContext): Actor {
  return new ExecActor(config, context);
}

class ExecActor implements Actor {
  readonly #config: ExecConfig;
  readonly #context: PluginContext;
  readonly #runner: Runner;
  readonly #workspaces: Workspaces | undefined;
  readonly #cleanup: WorkspaceCleanup | undefined;

  constructor(config: ExecConfig, context: PluginContext) {
    this.#config = config;
    this.#context = context;
    this.#runner = new Runner(config, context);
    if (!config.workspace) return;
    this.#workspaces = new Workspaces(config.workspace, context);
    this.#cleanup = new WorkspaceCleanup(parseDuration(config.workspace.expire), context);
    context.whenLive?.(() => this.#cleanup?.start());
  }

  async deliver(wake: Wake, attempt: Attempt): Promise<Delivery> {
    if (this.#workspaces) return this.#deliverInWorkspace(this.#workspaces, wake, attempt);
    const { preset, cwd } = this.#config;
    if (!preset || cwd !== undefined) return this.#report(await this.#runner.run(wake, attempt, this.#runner.folder));

    // In the project's folder, an agent would have its secrets and its state at hand.
    const empty = await realpath(await mkdtemp(join(tmpdir(), 'orgloop-run-')));
    try {
      return this.#report(await this.#runner.run(wake, attempt, empty));
    } finally {
      await rm(empty, { recursive: true, force: true }).catch(this.#warn);
    }
  }

  async #deliverInWorkspace(workspaces: Workspaces, wake: Wake, attempt: Attempt): Promise<Delivery> {
    try {
      const delivery = await workspaces.use(wake, {
        signal: attempt.signal,
        setUp: (path) => this.#runner.setUp(wake, attempt, path),
        work: async (workspace) => this.#report(await this.#runInWorkspace(workspace, wake, attempt)),
      });
      return delivery ?? { status: 'retry', busy: true, reason: 'Another run is using its workspace' };
    } catch (error) {
      if (error instanceof WorkspaceRefusal) return { status: 'rejected', reason: error.message, output: error.output };
      return { status: 'retry', reason: `Its workspace could not be prepared: ${messageOf(error)}` };
    }
  }

  async #runInWorkspace({ checkout, behind }: Workspace, wake: Wake, attempt: Attempt): Promise<Run> {
    const { record } = checkout;
    const { preset, resume } = this.#config;
    const earlierCommits = [await checkout.head(), behind ?? record.followed];
    const outages = record.outages?.wake === wake.id ? record.outages.count : 0;
    let saving: Promise<void> = Promise.resolve();
    const run = await this.#runner.run(wake, attempt, record.path, {
      behind,
      isFork: record.target.isFork,
      resume: resume !== false && record.session?.preset === preset ? record.session : undefined,
      isMessageKnown: outages >= MOST_COPIES_OF_MESSAGE,
      // It is saved at once, so that the retry of a run that died with its daemon can go on from there.
      onSession: (session) => {
        record.session = preset && { ...session, preset };
        saving = saving.then(() => writeRecord(record)).catch(this.#warn);
      },
    });
    run.workspace = { path: record.path, branch: record.target.branch || record.localBranch };

    // The work is done, so no failure from here on may make it run again.
    await saving;
    run.commits = (await checkout.commitsSince(earlierCommits).catch(this.#warn)) ?? [];
    await checkout.noteUpstream();
    if (preset && run.output?.session) record.session = { ...run.output.session, preset };
    const metOutage = run.output?.failure?.outcome.code === 'outage';
    record.outages = metOutage ? { wake: wake.id, count: run.resumed ? outages + 1 : 1 } : undefined;
    record.usedAt = this.#context.clock.now();
    await writeRecord(record).catch(this.#warn);
    return run;
  }

  #report(run: Run): Delivery {
    return reportRun(run, this.#config, this.#context);
  }

  readonly #warn = (error: unknown): void => this.#context.warn(`After a run: ${messageOf(error)}`);

  preview(wake: Wake): string {
    return this.#runner.inputOf(wake).toString();
  }

  async endKey(key: string): Promise<'removed' | 'kept' | 'none'> {
    return this.#cleanup?.endKey(key) ?? 'none';
  }

  async probe({ signal, offline }: { signal: AbortSignal; offline: boolean }): Promise<Finding[]> {
    const findings = await Promise.all([
      probeExec(this.#runner, this.#config, this.#context),
      this.#workspaces?.probe(signal, offline) ?? [],
      this.#cleanup?.findings() ?? [],
    ]);
    return findings.flat();
  }

  close(): Promise<void> {
    this.#cleanup?.stop();
    return this.#runner.close();
  }
}
