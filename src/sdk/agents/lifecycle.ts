// The one shape of the events that say how an agent's session is going, whichever plugin saw it.
import type { JsonObject } from '../../base/json';
import type { Emission, Provenance } from '../../graph/event';
import type { RunOutcome } from '../../graph/run';
import type { ToolCall } from './tool-calls';

export const PHASES = ['started', 'active', 'completed', 'failed', 'stopped'] as const;
export const SESSION_KINDS = PHASES.map((phase) => `session.${phase}`);
export const HARNESSES = ['claude-code', 'codex', 'opencode', 'pi', 'pi-rust'] as const;

export interface Lifecycle {
  phase: (typeof PHASES)[number];
  /** Present exactly when the phase is one of the last three. */
  outcome?: 'success' | 'failure' | 'cancelled' | 'unknown';
  reason?: string;
  /** Set when this is about one turn of a session that may go on. */
  turn?: string;
  /** Tells this from the same phase of the same session at another time, since a session can be resumed. */
  occurrence?: string;
}

export interface Session {
  id: string;
  adapter: string;
  harness: string;
  cwd?: string;
  started_at?: string;
  ended_at?: string;
  exit_status?: number;
  meta?: JsonObject;
}

/** Who reports a session, and what it adds to the payload of each event about it. */
export interface SessionReport {
  session: Session;
  provenance: Provenance;
  payload: JsonObject;
}

const SIGNAL_NAMES: Record<number, string> = { 2: 'sigint', 9: 'sigkill', 15: 'sigterm' };

/** What a process's exit status means, where 128 + N stands for signal N as it does in a shell. */
export function lifecycleOfExit(status: number): Lifecycle {
  if (status === 0) return { phase: 'completed', outcome: 'success', reason: 'exit_code_0' };
  if (status <= 128) return { phase: 'failed', outcome: 'failure', reason: `exit_code_${status}` };
  return { phase: 'stopped', outcome: 'cancelled', reason: SIGNAL_NAMES[status - 128] ?? `signal_${status - 128}` };
}

export function lifecycleOfRun(outcome: RunOutcome): Lifecycle {
  if (outcome.code === 'completed') return lifecycleOfExit(0);
  if (outcome.code === 'exit_status') return lifecycleOfExit(outcome.status);
  if (outcome.code === 'timeout') return { phase: 'stopped', outcome: 'cancelled', reason: 'timeout' };
  return { phase: 'failed', outcome: 'failure', reason: outcome.code };
}

export function lifecycleEvent({ turn, occurrence, ...lifecycle }: Lifecycle, report: SessionReport): Emission {
  const { session } = report;
  const terminal = lifecycle.outcome !== undefined;
  const dedupe_key = [session.adapter, session.id, lifecycle.phase, turn ?? occurrence ?? []].flat().join(':');
  return {
    type: terminal ? 'actor.stopped' : 'resource.changed',
    provenance: provenanceOf(report, `session.${lifecycle.phase}`),
    payload: {
      lifecycle: { ...lifecycle, terminal, scope: turn ? 'turn' : 'session', dedupe_key },
      session,
      session_id: session.id,
      cwd: session.cwd ?? '',
      ...report.payload,
    },
  };
}

export function toolEvent(tool: ToolCall, report: SessionReport): Emission {
  const { session, payload } = report;
  return {
    provenance: { ...provenanceOf(report, `tool.${tool.name}`), tool: tool.name },
    payload: { tool, session, session_id: session.id, cwd: session.cwd ?? '', actor: payload.actor },
  };
}

function provenanceOf({ session, provenance }: SessionReport, kind: string): Provenance {
  return {
    ...provenance,
    platform_event: kind,
    author_type: 'bot',
    session_id: session.id,
    working_directory: session.cwd ?? '',
  };
}
