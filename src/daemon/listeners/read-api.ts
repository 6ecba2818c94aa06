// `/api/*`, in the shapes that OrgLoop 0.7.9's dashboards read.

import type { IncomingMessage, ServerResponse } from 'node:http';
import { join } from 'node:path';
import { isoOrNull } from '../../base/clock';
import { distinct } from '../../base/collections';
import { UserError } from '../../base/errors';
import type { ControlApi, DaemonStatus, SourceHealth } from '../../control/api';
import { findNode, type Graph, nodesOf } from '../../graph/graph';
import type { HealthLevel } from '../../health/finding';
import { healthOf } from '../../health/health';
import { readThroughDaemon } from '../../health/stored';
import type { Catalog } from '../../sdk/catalog';
import type { Calls } from '../calls/calls';
import type { Runtime } from '../runtime';
import type { Access } from './access';
import { send, sendJson } from './http';

type Endpoint = (api: ControlApi, query: URLSearchParams) => Promise<unknown>;

const MOST_EVENTS = 1000;

/** `onControl` is true on the control listener, the only one where a request may change anything. */
export function readApi(
  runtime: Runtime,
  access: Access,
  calls: Calls,
  extras: { doctor?(): Promise<unknown>; metrics(): Promise<string> | undefined },
): (request: IncomingMessage, response: ServerResponse, onControl: boolean) => Promise<void> {
  const sopFile = (graph: Graph, route: string): string | undefined => {
    const path = findNode(graph, 'route', route)?.with?.prompt_file.path;
    return path && join(runtime.projectDir, path);
  };

  const endpoints: Record<string, Endpoint | undefined> = {
    '/api/status': async (api) => {
      const status = await api.status();
      const { level } = healthOf(status, await readThroughDaemon(api, status));
      return statusReply(status, level, runtime.plugins);
    },
    '/api/sources': async (api) => {
      const { sources, project } = await api.status();
      return sources.map((source) => ({
        ...sourceReply(source, runtime.plugins),
        module: project,
        type: source.polled ? 'polling' : 'webhook',
        poll_interval: source.pollInterval,
      }));
    },
    '/api/routes': async (api) => {
      const [{ routes, project }, { graph }] = await Promise.all([api.status(), api.state()]);
      const activity = new Map(routes.map((route) => [route.name, route]));
      return nodesOf(graph, 'route').map(({ name, when, then }) => ({
        name,
        module: project,
        when: { ...when, source: when.source.length === 1 ? when.source[0] : when.source, events: when.events ?? [] },
        actor: then.actor,
        sop_file: sopFile(graph, name),
        fire_count: activity.get(name)?.matched ?? 0,
        last_fired: isoOrNull(activity.get(name)?.lastMatchAt),
      }));
    },
    '/api/events': async (api, query) => {
      const source = query.get('source') ?? undefined;
      const route = query.get('route') ?? undefined;
      const limit = countIn(query, MOST_EVENTS);
      const records = await api.events({
        source,
        route,
        since: timeIn(query, 'from'),
        until: timeIn(query, 'to'),
        limit,
        brief: true,
      });
      const { graph } = await api.state();
      return records.map(({ event, at, outcomes }) => ({
        event_id: event.id,
        timestamp: event.timestamp,
        source: event.source,
        type: event.type,
        matched_routes: outcomes.map((outcome) => outcome.route),
        sop_files: distinct(outcomes.flatMap((outcome) => sopFile(graph, outcome.route) ?? [])),
        actors: distinct(outcomes.map(({ actor }) => actor)),
        processing_ms: Math.max(at, ...outcomes.map((outcome) => outcome.wake?.finishedAt ?? outcome.at)) - at,
        module: runtime.topology?.logSettings.project,
        trace_id: event.trace_id,
      }));
    },
    '/api/doctor': extras.doctor,
    '/api/metrics': async () => (await extras.metrics()) ?? { error: 'Metrics are off. Set ORGLOOP_METRICS_PORT.' },
    '/api/inbox/list': async (api) => ({
      sessions: (await api.inboxes()).map(({ key, pending }) => ({ sessionKey: key, pending })),
    }),
    '/api/inbox/status': withKey(async (api, key) => ({
      pending: (await api.inboxes()).find((each) => each.key === key)?.pending ?? 0,
    })),
    '/api/inbox/drain': withKey(async (api, key, query) => {
      const { receipt, ...page } = await api.inboxRead({
        key,
        limit: query.has('limit') ? countIn(query, 0) : undefined,
      });
      await api.inboxAcknowledge({ receipt });
      return { ...page, continuation: page.remaining > 0 ? key : null };
    }),
  };

  return async (request, response, onControl) => {
    const { pathname, searchParams } = new URL(request.url ?? '', 'http://daemon');
    const endpoint = endpoints[pathname];
    const refuse = (status: number, error: string): void => sendJson(response, status, { error });
    const caller = await access.callerOf(request).catch((error: unknown) => {
      if (error instanceof UserError) return error;
      throw error;
    });
    if (caller instanceof UserError) return refuse(401, caller.message);
    if (!caller) return refuse(401, 'Send "Authorization: Bearer <token>". Make a token with "orgloop token create".');
    if (!endpoint) return refuse(404, 'No such path');
    if (request.method !== 'GET') return refuse(405, 'Use GET');
    if (pathname === '/api/inbox/drain' && !(onControl && caller.role !== 'read')) {
      return refuse(
        403,
        'Draining changes state: use "orgloop inbox drain", or the control listener with an operate token',
      );
    }
    const reply = await endpoint(calls.apiFor(caller), searchParams);
    if (typeof reply === 'string') send(response, 200, 'text/plain; version=0.0.4; charset=utf-8', reply);
    else sendJson(response, 200, reply);
  };
}

function statusReply(
  { sources, counts, project, pid, now, startedAt, hookUrl }: DaemonStatus,
  health: HealthLevel,
  plugins: Catalog,
): unknown {
  const uptime_ms = now - startedAt;
  return {
    health,
    running: true,
    pid,
    uptime_ms,
    http_port: hookUrl && Number(new URL(hookUrl).port),
    modules: [
      {
        name: project,
        state: 'active',
        sources: counts.sources,
        routes: counts.routes,
        actors: counts.actors,
        uptime_ms,
      },
    ],
    sources: sources.map((source) => sourceReply(source, plugins)),
  };
}

function sourceReply({ name, plugin, status, events, lastEventAt }: SourceHealth, plugins: Catalog): object {
  const [connector = plugin] = plugins.find('source', plugin)?.aliases ?? [];
  return { id: name, connector, status, event_count: events, last_event: isoOrNull(lastEventAt) };
}

function withKey(answer: (api: ControlApi, key: string, query: URLSearchParams) => Promise<unknown>): Endpoint {
  return async (api, query) => {
    const key = query.get('session_key');
    return key ? answer(api, key, query) : { error: 'session_key is required' };
  };
}

function countIn(query: URLSearchParams, fallback: number): number {
  const text = query.get('limit');
  if (text !== null && !/^[1-9]\d*$/.test(text))
    throw new UserError('bad-request', 'limit must be a positive whole number');
  return Math.min(text === null ? fallback : Number(text), MOST_EVENTS);
}

function timeIn(query: URLSearchParams, name: string): number | undefined {
  const text = query.get(name);
  if (text !== null && Number.isNaN(Date.parse(text))) throw new UserError('bad-request', `${name} must be a date`);
  if (text === null) return undefined;
  // `to` is inclusive, so a day with no time reaches to its end.
  return Date.parse(name === 'to' && /^\d{4}-\d\d-\d\d$/.test(text) ? `${text}T23:59:59.999Z` : text);
}
