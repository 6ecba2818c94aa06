import { createServer } from 'node:http';
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import type { ControlApi, DaemonStatus } from '../../control/api';
import { type Backlog, QUEUE_STATES } from '../../graph/records';
import type { Tokens } from '../../graph/run';
import { readRunStatus } from '../../health/stored';
import type { Runtime } from '../runtime';
import type { Binding } from '../settings';
import { close, listen, send } from './http';

export interface Metrics {
  text(): Promise<string>;
  stop(): Promise<void>;
}

const TOKEN_LABELS = { input: 'input', output: 'output', cacheRead: 'cache_read', cacheWrite: 'cache_write' };
const BUCKETS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10];

/** Serves Prometheus metrics at `/metrics`. The first five have OrgLoop 0.7.9's names and labels. */
export async function serveMetrics(runtime: Runtime, api: ControlApi, binding: Binding): Promise<Metrics> {
  const registry = new Registry();
  const describe = (
    name: string,
    help: string,
    ...labelNames: string[]
  ): { name: string; help: string; labelNames: string[]; registers: Registry[] } => ({
    name: `orgloop_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  const routed = new Counter(describe('events_routed_total', 'Delivery attempts', 'route', 'connector'));
  const processing = new Histogram({
    ...describe('event_processing_seconds', 'How long attempts took', 'route'),
    buckets: BUCKETS,
  });
  const errors = new Counter(describe('connector_errors_total', 'Failed polls and attempts', 'connector'));
  const uptime = new Gauge(describe('uptime_seconds', 'Time since the daemon started'));
  const connected = new Gauge(describe('connected_sources', 'Declared sources'));
  const received = new Counter(describe('events_received_total', 'Events stored', 'source'));
  const depth = new Gauge(describe('queue_depth', 'Unfinished work', 'route', 'actor', 'state'));
  const oldest = new Gauge(describe('queue_oldest_age_seconds', 'Age of the oldest queued wake', 'route', 'actor'));
  const breaker = new Gauge(describe('breaker_open', "1 while an actor's circuit breaker is open", 'actor'));
  const failing = new Gauge(describe('fault', '1 for each thing that the daemon itself fails at', 'what', 'stalls'));
  const runs = new Counter(describe('runs_total', 'Runs that have ended', 'actor', 'outcome'));
  const cost = new Counter(describe('run_cost_usd_total', 'What the runs that have ended cost', 'actor'));
  const tokens = new Counter(describe('run_tokens_total', 'Tokens of the runs that have ended', 'actor', 'kind'));
  const running = new Gauge(describe('runs_running', 'Runs that are under way', 'actor'));
  const spend = new Gauge(describe('spend_24h_usd', 'What the runs of the last 24 hours have cost', 'actor'));
  collectDefaultMetrics({ register: registry });
  runtime.activity.onAttempt = (route, connector, ms) => {
    routed.inc({ route, connector });
    processing.observe({ route }, ms / 1000);
  };

  runtime.activity.onRun = (actor, run) => {
    runs.inc({ actor, outcome: run.outcome.code });
    cost.inc({ actor }, run.costUsd ?? 0);
    for (const [kind, label] of Object.entries(TOKEN_LABELS))
      if (run.tokens) tokens.inc({ actor, kind: label }, run.tokens[kind as keyof Tokens]);
  };

  const updateRuns = async (): Promise<void> => {
    const stored = await readRunStatus(api, runtime.clock.now());
    running.reset();
    spend.reset();
    for (const { actor, costUsd } of stored.lastDay) {
      spend.set({ actor }, costUsd);
      running.set({ actor }, 0);
    }
    for (const { actor } of stored.runs) running.inc({ actor });
  };
  const update = (status: DaemonStatus, { routes }: Pick<Backlog, 'routes'>): void => {
    const { now, startedAt, sources, actors, storeError, problem, faults = [] } = status;
    for (const metric of [errors, received, depth, oldest, breaker, failing]) metric.reset();
    for (const { what, stalls } of faults) failing.set({ what, stalls: String(stalls) }, 1);
    if (storeError) failing.set({ what: 'Cannot store events', stalls: 'true' }, 1);
    if (problem) failing.set({ what: 'Cannot run the latest revision', stalls: 'true' }, 1);
    uptime.set((now - startedAt) / 1000);
    connected.set(sources.length);
    for (const source of sources) {
      errors.inc({ connector: source.name }, source.errors);
      received.inc({ source: source.name }, source.events);
    }
    for (const actor of actors) {
      errors.inc({ connector: actor.name }, actor.failed);
      breaker.set({ actor: actor.name }, Number(actor.breakerOpen));
    }
    for (const { route, actor = '', oldestAt = now, ...counts } of routes) {
      for (const state of QUEUE_STATES) depth.set({ route, actor, state }, counts[state]);
      oldest.set({ route, actor }, (now - oldestAt) / 1000);
    }
  };
  const text = async (): Promise<string> => {
    // A store that cannot be read must not hide the series that say so.
    const backlog = await updateRuns()
      .then(() => api.backlog())
      .catch(() => undefined);
    update(await api.status(), backlog ?? { routes: [] });
    if (!backlog) failing.set({ what: 'Cannot count the queues', stalls: 'true' }, 1);
    return registry.metrics();
  };

  const server = createServer((request, response) => {
    if (request.url !== '/metrics') return send(response, 404, 'text/plain', 'See /metrics\n');
    text().then(
      (body) => send(response, 200, registry.contentType, body),
      () => send(response, 503, 'text/plain', 'The store is not available\n'),
    );
  });
  await listen(server, binding, 'ORGLOOP_METRICS_PORT');
  return { text, stop: () => close(server) };
}
