// Turns the gateway's account of a finished run into the wake's result.
import { type JsonObject, textOf } from '../../base/json';
import type { RunOutcome } from '../../graph/run';
import type { Delivery, Wake } from '../../sdk/actor';
import { lifecycleEvent, lifecycleOfRun } from '../../sdk/agents/lifecycle';
import type { PluginContext } from '../../sdk/plugin';

interface FinishedRun {
  wake: Wake;
  runId: string;
  completion: JsonObject;
  startedAt: number;
}

export function reportCompletion(run: FinishedRun, { name, clock }: PluginContext): Delivery & { failed: boolean } {
  const { wake, runId, completion, startedAt } = run;
  const error = errorOf(completion);
  const outcome: RunOutcome = { code: error ? 'agent_error' : 'completed' };
  const endedAt = clock.now();
  const stopped = lifecycleEvent(lifecycleOfRun(outcome), {
    provenance: { platform: 'orgloop', author: name },
    session: {
      id: runId,
      adapter: 'openclaw',
      harness: 'other',
      started_at: new Date(startedAt).toISOString(),
      ended_at: new Date(endedAt).toISOString(),
    },
    payload: {
      actor: name,
      route: wake.route,
      wake_id: wake.id,
      key: wake.key,
      duration_seconds: (endedAt - startedAt) / 1000,
      error,
    },
  });
  return {
    status: 'delivered',
    failed: error !== undefined,
    reason: error ? `run ${runId} ${error}` : `run ${runId}`,
    events: [stopped],
    run: { outcome, sessionId: runId },
  };
}

/** The gateway keeps the cause, and the agent's reply, to itself. */
function errorOf({ status, deliveryError }: JsonObject): string | undefined {
  if (status !== 'ok') return `ended as "${textOf(status)}"; the gateway's log says why`;
  return deliveryError ? 'could not post its reply' : undefined;
}
