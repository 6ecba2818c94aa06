import { readPath } from '../../base/dot-path';
import { type JsonObject, textOf } from '../../base/json';
import type { OpenClawConfig } from '../../generated/actor-openclaw';
import type { OrgEvent } from '../../graph/event';
import type { Wake } from '../../sdk/actor';
import { buildMessageWithin } from '../../sdk/agents/message';

export const BODY_LIMIT = 262_144;

/** Who is woken, and in which conversation. */
export interface Destination {
  agentId?: string;
  sessionKey?: string;
}

/** Undefined when the prompt alone leaves no room for the events. */
export function bodyFor(wake: Wake, config: OpenClawConfig, destination: Destination): string | undefined {
  const fields = { ...fieldsOf(wake, config, destination), ...destination };
  const bodyWith = (message: string): string => JSON.stringify({ ...fields, message });
  const message = buildMessageWithin(wake, (each) => Buffer.byteLength(bodyWith(each)) <= BODY_LIMIT);
  return message && bodyWith(message);
}

/** The gateway refuses blank values, so those are left out. */
export function given(value: unknown): string | undefined {
  return value === false ? undefined : textOf(value).trim() || undefined;
}

function fieldsOf({ route, config: asked }: Wake, config: OpenClawConfig, { sessionKey }: Destination): JsonObject {
  const channel = given(asked.channel) ?? given(config.default_channel);
  const to = given(asked.to) ?? given(config.default_to);
  const deliver = asked.deliver ?? Boolean(channel && to);
  return {
    name: `orgloop:${route}`,
    sessionMode: sessionKey && (asked.session_mode ?? 'persistent'),
    wakeMode: (asked.wake_mode ?? 'now') === 'now' ? 'now' : 'next-heartbeat',
    waitForCompletion: true,
    deliver,
    // The gateway no longer takes "last", and does the same when no channel is named.
    ...(deliver && channel !== 'last' && { channel, to, accountId: given(asked.account_id) }),
    model: given(asked.model),
    thinking: given(asked.thinking),
    timeoutSeconds: Number(asked.timeout_seconds) || undefined,
    lane: given(asked.lane) ?? given(config.lane),
    threadId: given(asked.thread_id),
  };
}

/** Where the events ask to be reported back, if they may ask and all ask for the same. */
export function callbackOf({ events }: Wake): Destination {
  const [first = {}, ...others] = events.map(callbackIn);
  const agreed = others.every(
    ({ agentId, sessionKey }) => agentId === first.agentId && sessionKey === first.sessionKey,
  );
  return agreed ? first : {};
}

function callbackIn({ provenance, payload }: OrgEvent): Destination {
  if (!provenance.verified && !provenance.local) return {};
  const meta = (key: string): string | undefined =>
    given(readPath(payload, ['meta', key]) ?? readPath(payload, ['session', 'meta', key]));
  return { agentId: meta('openclaw_callback_agent_id'), sessionKey: meta('openclaw_callback_session_key') };
}
