import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import type { Clock } from '../base/clock';
import { UserError } from '../base/errors';
import type { ControlApi, DaemonStatus } from '../control/api';
import type { Claims } from '../control/claims';
import { listDaemon } from '../control/directory';
import { Variables } from '../control/environment';
import { StateFolder } from '../control/state-folder';
import { Secrets } from '../engine/secrets';
import { signatureOf } from '../graph/audit';
import type { DescribeReason } from '../graph/reason';
import type { NodeRecord } from '../graph/records';
import type { Catalog } from '../sdk/catalog';
import type { Environment } from '../sdk/plugin';
import type { Signal } from '../store/database';
import { lockFile } from '../store/lock-file';
import type { StoredRevision } from '../store/revisions';
import { openStoreToServe } from '../store/store';
import { Activity } from './activity';
import { Reconciler } from './apply/reconciler';
import { AuditTrail } from './calls/audit-trail';
import type { Handlers } from './calls/caller';
import { Calls } from './calls/calls';
import { Cluster } from './cluster/cluster';
import { exitOnCrash } from './crash';
import { DaemonLog } from './daemon-log';
import { Dispatcher } from './delivery/dispatcher';
import { recordsWithWaits } from './delivery/waits';
import { refuseOtherStore } from './environment';
import { Faults } from './faults';
import { InstanceTracker } from './instance-tracker';
import { Access } from './listeners/access';
import { ControlListener } from './listeners/control-listener';
import { HookListener } from './listeners/hook-listener';
import type { Metrics } from './listeners/metrics';
import { readApi } from './listeners/read-api';
import { Spool } from './listeners/spool';
import { startMaintenance } from './maintenance';
import { operationsOf } from './operations';
import { Pollers } from './poller';
import { Router } from './routing/router';
import { cancelRun } from './runs/cancel';
import { watchForLostRuns } from './runs/lost-runs';
import { ToolListener } from './runs/tool-listener';
import { type Reports, toolsFor } from './runs/tools';
import type { Runtime } from './runtime';
import { readSettings } from './settings';
import { statusOf } from './status';
import { VariableRefresher } from './variables/refresher';
import { watchStateFolder } from './watch-state-folder';

export interface DaemonOptions {
  projectDir: string;
  stateDir: string;
  /** The folder that holds the state of all the project's environments. Default: `stateDir`. */
  stateRoot?: string;
  environment?: string;
  /** Run the last applied revision. Otherwise nothing is served until the next apply. */
  resume: boolean;
  env: Environment;
  clock: Clock;
  plugins: Catalog;
  version: string;
  /** Words reasons for log entries and system events. */
  describeReason: DescribeReason;
  /** Who calls `Daemon.api`, for the audit trail. */
  claims?: Claims;
  /** Nothing else runs in this process, so an error that nothing caught is the daemon's. */
  ownsProcess?: boolean;
  /** What `/api/doctor` answers with. The checks read the YAML, which the daemon itself never does. */
  doctor?(): Promise<unknown>;
  reports: Reports;
}

export interface Daemon {
  api: ControlApi;
  /** Begins to stop it, with no entry in the audit trail. It waits for its runs, unless `now` ends them. */
  stop(request: { now: boolean }): void;
  /** Settles once it has stopped and let go of its state folder. */
  stopped: Promise<void>;
}

export async function startDaemon(options: DaemonOptions): Promise<Daemon> {
  const folder = new StateFolder(options.stateDir, options.stateRoot);
  folder.create();
  const unlock = lockFile(folder.path('daemon.lock'));
  if (!unlock)
    throw new UserError('already-running', `Another daemon is running in ${folder.dir}`, 'See "orgloop status".');
  // An earlier daemon's record is removed as soon as the lock is taken, or `stop --force` could kill the wrong process.
  folder.removeDaemon();
  let runtime: Runtime | undefined;
  let daemon: Daemon | undefined;
  try {
    runtime = await openRuntime(options, folder);
    const { store } = runtime;
    const applied = await store.revisions.latest();
    refuseOtherStore(runtime, applied.graph);
    const assembled = assemble(runtime, applied, options, unlock);
    daemon = assembled;
    const disarm = options.ownsProcess ? exitOnCrash(runtime) : undefined;
    assembled.stopped.then(disarm, () => {});
    await assembled.start();
    const unwatch = watchStateFolder(runtime, () => assembled.stop({ now: true }));
    assembled.stopped.then(unwatch, unwatch);
    // A home that cannot be written, as in a container, only means that commands must name the project.
    const unlist = await listDaemon(options.env, options).catch(() => undefined);
    void assembled.stopped.finally(unlist).catch(() => {});
    return daemon;
  } catch (error) {
    daemon?.stop({ now: true });
    await (daemon ? daemon.stopped : runtime?.store.database.close());
    if (!daemon) unlock();
    throw error;
  }
}

async function openRuntime(
  { projectDir, environment, env, plugins, version, describeReason, clock: ownClock }: DaemonOptions,
  folder: StateFolder,
): Promise<Runtime> {
  const settings = readSettings(new Variables(env, { dir: projectDir, environment }).lookup);
  const location = { path: folder.database, url: settings.storeUrl, leaseMs: settings.leaseMs };
  const store = await openStoreToServe(location, ownClock, existsSync(folder.path('state.json')));
  const { clock } = store.database;
  const secrets = new Secrets();
  const daemonLog = new DaemonLog(clock, secrets, describeReason);
  const instanceTracker = new InstanceTracker((error) =>
    daemonLog.report('system.warning', 'A plugin did not close cleanly', error),
  );
  const identity = await store.revisions.identity();
  const services = {
    clock,
    store,
    secrets,
    daemonLog,
    instanceTracker,
    activity: new Activity(),
    faults: new Faults(clock, secrets, daemonLog),
  };
  return {
    projectDir,
    startedAs: environment,
    folder,
    env,
    settings,
    plugins,
    version,
    identity,
    ...services,
    topology: undefined,
  };
}

/** Wires the parts together, and knows the order in which they start and stop. */
function assemble(
  runtime: Runtime,
  applied: StoredRevision,
  options: DaemonOptions,
  unlock: () => void,
): Daemon & { start(): Promise<void> } {
  const { store, folder, daemonLog, clock, instanceTracker, identity } = runtime;
  const startedAt = clock.now();
  const access = new Access(runtime);
  const auditTrail = new AuditTrail(runtime);
  const router = new Router(runtime);
  const tools: ToolListener = new ToolListener(runtime.secrets, (user) =>
    toolsFor(user, {
      runtime,
      api: calls.apiFor({ who: `actor.${user.actor} (${user.wake.id})`, role: 'apply' }),
      reports: options.reports,
    }),
  );
  const dispatcher = new Dispatcher(runtime, tools, (): ReturnType<Cluster['running']> => cluster.running());
  const pollers = new Pollers(runtime);
  const maintenance = startMaintenance(runtime);
  const lostRuns = watchForLostRuns(runtime, (): ReturnType<Cluster['runIds']> => cluster.runIds());
  const hooks = new HookListener(runtime, access, (request, response) => serveApi(request, response, false));
  const spool = new Spool(runtime, hooks);
  let controlUrl = '';
  let metrics: Metrics | undefined;
  const writeRecord = (): Promise<void> =>
    folder.writeDaemon({ pid: process.pid, url: controlUrl, hookUrl: hooks.url, ...access.own });

  const reconciler: Reconciler = new Reconciler(
    runtime,
    {
      checkProposal: (proposal) => cluster.checkProposal(proposal),
      routeLeftovers: (prepareEarlier) => router.routeLeftovers(prepareEarlier),
      async prepare() {
        if (stopping) throw new UserError('unavailable', 'The daemon is stopping');
        if (runtime.topology) return store.operator.finishHandovers().then(() => router.catchUp());
        await hooks.open();
        await Promise.all([writeRecord(), dispatcher.readPauses()]);
      },
      follow(topology) {
        daemonLog.logSettings = topology.logSettings;
        void auditTrail.logEarlier();
        dispatcher.follow(topology);
        pollers.follow(topology);
        hooks.serve();
        spool.follow();
        refresher.follow(topology);
        onSignal({ topic: 'leases' });
        onSignal({ topic: 'pauses' });
      },
    },
    applied,
  );
  const refresher: VariableRefresher = new VariableRefresher(runtime, reconciler.useValues);
  const record = (): NodeRecord => {
    const host = hostname();
    const { pid } = process;
    const { serial } = runtime.topology?.revision ?? reconciler.state;
    return { id: `${host}-${pid}`, host, pid, version: runtime.version, serial, startedAt, hookUrl: hooks.url };
  };
  const ownStatus = (): DaemonStatus =>
    statusOf(runtime, dispatcher, {
      ...record(),
      variables: refresher.status,
      stopping: isLeaving ? { runs: dispatcher.runIds() } : undefined,
    });
  const cluster: Cluster = new Cluster(runtime, {
    reconciler,
    dispatcher,
    record,
    ownStatus,
    isLeaving: () => isLeaving,
    isStopping: () => stopping,
  });

  function onSignal(signal: Signal): void {
    if (stopping || (!runtime.topology && signal.topic !== 'revision')) return;
    const failed = (error: unknown): void =>
      daemonLog.report('system.error', `Cannot follow a change of ${signal.topic}`, error);
    if (signal.topic === 'routing') router.trigger();
    else if (signal.topic === 'wakes') dispatcher.trigger(signal.actors);
    else if (signal.topic === 'pauses') dispatcher.followPauses();
    else if (signal.topic === 'revision') reconciler.catchUp().catch(failed);
    else for (const part of [router, dispatcher, pollers, maintenance, lostRuns]) part.trigger();
  }

  /** It has been told to stop. While it waits for its runs, it still takes events and routes them. */
  let isLeaving = false;
  /** Its runs have ended, and its parts are being stopped. */
  let stopping = false;
  let requestStop = (): void => {};
  const stopped = new Promise<void>((resolve) => {
    requestStop = resolve;
  }).then(async () => {
    stopping = true;
    await refresher.stop();
    await reconciler.idle();
    await Promise.all([
      hooks.stop(),
      spool.stop(),
      pollers.stop(),
      maintenance.stop(),
      lostRuns.stop(),
      cluster.log.stop(),
    ]);
    await Promise.all([router.stop(), dispatcher.stop()]);
    await calls.idle();
    await reconciler.close();
    daemonLog.note('runtime.stop', { result: 'stopped' });
    instanceTracker.retire(runtime.topology?.builder.instancesNotIn(undefined) ?? []);
    await instanceTracker.closeAll();
    await Promise.all([control.stop(), tools.stop(), metrics?.stop()]);
    await store.database.close();
    unlock();
    // Last, since `stop` takes the record's absence to mean that another daemon can start.
    if (folder.readDaemon()?.token === access.own.token) folder.removeDaemon();
  });

  function stop({ now }: { now: boolean }): void {
    isLeaving = true;
    store.database.peers?.trigger();
    void dispatcher.finishRuns(now).then(requestStop);
  }

  const handlers: Handlers = {
    ...store.records,
    ...access.handlers,
    ...operationsOf(runtime, router, dispatcher, cluster),
    ...recordsWithWaits(runtime, (queries) => cluster.waits(queries)),
    status: () => cluster.status(),
    cancelRun: ({ id }, caller) => cancelRun(runtime, cluster, id, signatureOf(caller)),
    state: () => reconciler.latestState(),
    async variables({ names, environment = reconciler.state.environment }) {
      if (names.length === 0) return {};
      const files = { dir: runtime.projectDir, environment: environment ?? undefined };
      return new Variables(runtime.env, files).visible(names, identity.fingerprintKey);
    },
    sameLiterals: ({ candidates }) => reconciler.sameLiterals(candidates),
    tail: (query) => cluster.log.tail(query),
    async apply(request, caller) {
      if (isLeaving) throw new UserError('unavailable', 'The daemon is stopping', '"orgloop stop" waits for that.');
      const { changed, newValues } = await reconciler.apply(request, caller);
      if (changed) await cluster.spread();
      const serial = request.base.serial + Number(changed);
      return { lineage: identity.lineage, serial, changed, newValues, hookUrl: hooks.url };
    },
    stop: async (request) => stop({ now: request?.now === true }),
  };
  const calls = new Calls(runtime, handlers, auditTrail);
  const api = calls.apiFor({ who: 'unknown', ...options.claims, role: 'apply' });
  const serveApi = readApi(runtime, access, calls, { doctor: options.doctor, metrics: () => metrics?.text() });
  const control = new ControlListener(runtime, access, calls, (request, response) => serveApi(request, response, true));

  async function start(): Promise<void> {
    store.database.subscribe(onSignal);
    if (folder.readFingerprintKey() !== identity.fingerprintKey)
      await folder.writeFingerprintKey(identity.fingerprintKey);
    controlUrl = await control.open();
    const { metrics: binding } = runtime.settings;
    // Each node reports only its own figures, since Prometheus adds up the nodes by itself.
    const ownApi = { ...api, status: async () => ownStatus() };
    if (binding) metrics = await (await import('./listeners/metrics')).serveMetrics(runtime, ownApi, binding);
    await cluster.join();
    lostRuns.trigger();
    if (options.resume) await reconciler.resume();
    if (runtime.topology) return;
    await reconciler.saveState();
    await writeRecord();
  }

  return { api, stop, stopped, start };
}
