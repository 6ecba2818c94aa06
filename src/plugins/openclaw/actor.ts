import { messageOf } from '../../base/errors';
import { oneLine } from '../../base/text';
import { formatSize } from '../../base/units';
import type { OpenClawConfig } from '../../generated/actor-openclaw';
import { CAUSE } from '../../graph/event';
import type { Actor, Attempt, Delivery } from '../../sdk/actor';
import { recordOf } from '../../sdk/agents/tool-calls';
import { deliveryOf, HttpClient, type HttpResponse } from '../../sdk/http/client';
import { createToken } from '../../sdk/http/token';
import type { Finding, PluginContext } from '../../sdk/plugin';
import { BODY_LIMIT, bodyFor, callbackOf, type Destination, given } from './request';

const WRONG_TOKEN = "Set auth_token_env to hooks.token from the gateway's config.";
const ADVICE: Record<number, string> = {
  401: WRONG_TOKEN,
  404: "Set hooks.enabled and hooks.token in the gateway's config, and check hooks_path.",
  429: WRONG_TOKEN,
};

export function createActor(config: OpenClawConfig, context: PluginContext): Actor {
  const client = new HttpClient(config.base_url, context.env(), { 'content-type': 'application/json' });
  const token = createToken(config.auth_token_env, config, context);
  const path = `${config.hooks_path.replace(/\/+$/, '')}/agent`;
  const agentId = given(config.agent_id);
  let mayWarn = true;

  const post = (body: string, headers: object, cancel: Attempt | AbortSignal): Promise<HttpResponse> =>
    token.use((value) =>
      client.send({ path, body, headers: { ...headers, ...(value && { authorization: `Bearer ${value}` }) } }, cancel),
    );

  function outcomeOf(response: HttpResponse, note = ''): Delivery {
    const reply = recordOf(response.text());
    if (response.ok && reply?.ok === true) return { status: 'delivered', reason: `run ${reply.runId}${note}` };
    if (response.ok) return { status: 'retry', reason: `That is not a gateway's answer: ${response.summary()}` };
    const reason = [response.summary(), ADVICE[response.status]].filter(Boolean).join('. ');
    return { ...deliveryOf(response, context.clock), reason };
  }

  return {
    async deliver(wake, attempt) {
      const callback = callbackOf(wake);
      if (callback.agentId && agentId && callback.agentId !== agentId) {
        return { status: 'skipped', reason: `The callback is for agent "${oneLine(callback.agentId, 80)}"` };
      }
      const sessionKey = given(wake.config.session_key);
      const destinations: Destination[] = [
        ...(callback.sessionKey ? [{ ...callback, agentId: callback.agentId ?? agentId }] : []),
        ...(sessionKey ? [{ agentId, sessionKey }] : []),
      ];
      const headers = { 'idempotency-key': wake.id, [CAUSE.header.toLowerCase()]: wake.id };
      let note = '';
      for (;;) {
        const destination = destinations.shift() ?? { agentId };
        const body = bodyFor(wake, config, destination);
        if (body === undefined) {
          return { status: 'rejected', reason: `The prompt does not fit the gateway's ${formatSize(BODY_LIMIT)}` };
        }
        const response = await post(body, headers, attempt);
        // Only a 400 proves that no run began. After any other failure, a second destination could mean two runs.
        const refused = response.status === 400 && /session|agentId/i.test(response.text());
        if (!refused || !destination.sessionKey) return outcomeOf(response, note);
        note = `, outside the session that was asked for (${response.summary()})`;
        if (mayWarn) context.warn(`The gateway refused a session, so wakes keep no context: ${response.summary()}`);
        mayWarn = false;
      }
    },

    // The gateway checks the token first, then refuses a request with no message: so this wakes nobody.
    async probe({ signal, offline }): Promise<Finding[]> {
      if (offline) return [];
      try {
        const response = await post('{}', {}, signal);
        const detail = `${client.origin} ${response.status === 400 ? 'takes the token' : `said ${response.summary()}`}`;
        if (response.status === 400) return [{ category: 'credential', status: 'ok', detail }];
        const fix = ADVICE[response.status];
        return [{ category: fix === WRONG_TOKEN ? 'credential' : 'service', status: 'error', detail, fix }];
      } catch (error) {
        const fix = 'Start the gateway with "openclaw gateway", or correct base_url.';
        return [{ category: 'service', status: 'warning', detail: messageOf(error), fix }];
      }
    },
  };
}
