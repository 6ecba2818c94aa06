// Reads the three kinds of request: a hook's input (Claude Code and Codex), Codex's `notify`, and a wrapper's report.
import { digest } from '../../base/digest';
import { canonicalJson, isObject, type JsonObject } from '../../base/json';
import { type Lifecycle, lifecycleOfExit } from '../../sdk/agents/lifecycle';
import { type ToolCall, ToolCalls } from '../../sdk/agents/tool-calls';
import { HookRefusal } from '../../sdk/source';

export interface Report {
  sessionId: string;
  lifecycle: Lifecycle;
  deliveryId?: string;
  cwd: string;
  exitStatus: number;
  meta?: JsonObject;
  tools: ToolCall[];
  /** Fields for the payload. */
  facts: { summary: string } & JsonObject;
}

/** Undefined for a hook event that says nothing of a turn or a session. */
export function readReport(body: unknown, requestId: string | undefined): Report | undefined {
  if (!isObject(body)) throw new HookRefusal(400, 'The body must be a JSON object');
  const text = (...keys: string[]): string =>
    keys.map((key) => body[key]).find((value): value is string => typeof value === 'string' && value !== '') ?? '';
  const sessionId = text('session_id', 'thread-id');
  if (!sessionId) throw new HookRefusal(400, 'The request has no "session_id"');

  const hookEvent = body.type === 'agent-turn-complete' ? 'Stop' : text('hook_event_name');
  const exitStatus = numberAt(body, 'exit_status');
  const lifecycle = hookEvent ? lifecycleOfHook(hookEvent, body) : lifecycleOfWrapper(body, exitStatus);
  if (!lifecycle) return undefined;

  const calls = new ToolCalls();
  for (const call of Array.isArray(body.tools) ? body.tools : []) if (isObject(call)) calls.add(call);
  const summary = text('summary', 'last_assistant_message', 'last-assistant-message');
  const isTurn = /Stop/.test(hookEvent);
  const turnId = text('turn_id', 'turn-id', 'prompt_id');
  // A turn that two installed hooks both report is one event. One that another hook has prolonged ends twice.
  const sameTurn = isTurn && turnId && !body.stop_hook_active;
  const deliveryId = sameTurn
    ? digest(canonicalJson([sessionId, turnId, lifecycle, body.agent_id, summary, calls.all.at(-1)?.id]))
    : requestId;
  return {
    sessionId,
    deliveryId,
    exitStatus,
    // A session that is resumed starts and ends again.
    lifecycle: hookEvent
      ? { ...lifecycle, [isTurn ? 'turn' : 'occurrence']: deliveryId ?? crypto.randomUUID() }
      : lifecycle,
    cwd: text('working_directory', 'cwd'),
    meta: isObject(body.meta) ? body.meta : undefined,
    tools: calls.all,
    facts: {
      summary,
      duration_seconds: numberAt(body, 'duration_seconds'),
      transcript_path: text('transcript_path'),
      model: text('model'),
      turn_id: turnId || undefined,
      error: text('error_details', 'error') || undefined,
    },
  };
}

function lifecycleOfHook(name: string, body: JsonObject): Lifecycle | undefined {
  const word = (value: unknown): string => (typeof value === 'string' ? value : 'other');
  switch (name) {
    case 'SessionStart':
      // Claude Code also says this after it has compacted a session that was running.
      return body.source === 'compact' ? undefined : { phase: 'started' };
    case 'Stop':
      if (Array.isArray(body.background_tasks) && body.background_tasks.length > 0) {
        return { phase: 'active', reason: 'background_tasks' };
      }
      return { phase: 'completed', outcome: 'success', reason: 'turn_ended' };
    case 'StopFailure':
      return { phase: 'failed', outcome: 'failure', reason: word(body.error) };
    case 'SubagentStop':
      return { phase: 'active', reason: 'subagent_stopped' };
    case 'SessionEnd':
      return { phase: 'stopped', outcome: 'unknown', reason: word(body.reason) };
    default:
      return undefined;
  }
}

function lifecycleOfWrapper({ hook_type }: JsonObject, exitStatus: number): Lifecycle {
  return hook_type === 'start' ? { phase: 'started' } : lifecycleOfExit(exitStatus);
}

/** A shell script easily quotes its numbers. Anything else must not pass for a 0, which means success. */
function numberAt(body: JsonObject, key: string): number {
  const value = isObject(body[key]) ? Number.NaN : Number(body[key] ?? 0);
  if (Number.isFinite(value)) return value;
  throw new HookRefusal(400, `"${key}" must be a number`);
}
