import type { JsonObject } from '../../base/json';
import type { Emission } from '../../graph/event';
import { HARNESSES, type Lifecycle, lifecycleEvent } from '../../sdk/agents/lifecycle';

/** One entry of `agent-ctl list --json`. */
export interface Listed extends JsonObject {
  id: string;
  status: string;
  adapter?: string;
  cwd?: string;
  startedAt?: string;
  stoppedAt?: string;
}

const CHANGES = {
  started: { phase: 'started' },
  idle: { phase: 'active', reason: 'idle' },
  active: { phase: 'active', reason: 'running' },
  stopped: { phase: 'stopped', outcome: 'unknown', reason: 'session_stopped' },
  error: { phase: 'failed', outcome: 'failure', reason: 'session_error' },
} satisfies Record<string, Lifecycle>;
type Change = keyof typeof CHANGES;

export const hasEnded = ({ status }: Listed): boolean => status === 'stopped' || status === 'error';

/** What happened between two listings. */
export function eventsBetween(before: readonly Listed[], after: readonly Listed[], now: number): Emission[] {
  const statuses = new Map(before.map(({ id, status }) => [id, status]));
  const listed = new Set(after.map(({ id }) => id));
  const vanished = before.filter((session) => !listed.has(session.id) && !hasEnded(session));
  return [...after, ...vanished.map((session) => ({ ...session, status: 'stopped' }))].flatMap((session) => {
    const change = changeOf(statuses.get(session.id), session.status);
    return change ? [eventOf(change, session, now)] : [];
  });
}

function changeOf(before: string | undefined, after: string): Change | undefined {
  if (before === after) return undefined;
  if (after === 'stopped' || after === 'error') return after;
  if (after !== 'running' && after !== 'idle') return undefined;
  if (before === undefined) return 'started';
  return after === 'idle' ? 'idle' : 'active';
}

function eventOf(change: Change, listed: Listed, now: number): Emission {
  const { id, cwd, status, startedAt, stoppedAt, spec, model, tokens, cost, pid, meta } = listed;
  const adapter = listed.adapter ?? 'unknown';
  const name = adapter.toLowerCase().replace(/^claude$/, 'claude-code');
  return lifecycleEvent(CHANGES[change], {
    provenance: { platform: 'agent-ctl', author: adapter },
    session: {
      id,
      adapter,
      cwd,
      harness: HARNESSES.find((known) => known === name) ?? 'other',
      started_at: startedAt,
      ended_at: hasEnded(listed) ? (stoppedAt ?? new Date(now).toISOString()) : undefined,
    },
    payload: {
      action: `session.${change}`,
      adapter,
      status,
      started_at: startedAt,
      stopped_at: stoppedAt,
      spec,
      model,
      tokens,
      cost,
      pid,
      meta,
    },
  });
}

export function samples(): Emission[] {
  const session = { id: 's-41', adapter: 'claude', cwd: '/srv/app', startedAt: '2030-01-07T09:00:00Z', meta: {} };
  const now = Date.UTC(2030, 0, 7, 9, 20);
  return [
    eventOf('stopped', { ...session, status: 'stopped', tokens: { in: 52_000, out: 3100 }, cost: 0.41 }, now),
    eventOf('started', { ...session, status: 'running' }, now),
  ];
}
