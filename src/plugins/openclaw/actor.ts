import { messageOf } from '../../base/errors';
import { isObject, textOf } from '../../base/json';
import { oneLine } from '../../base/text';
import { formatSize } from '../../base/units';
import type { OpenClawConfig } from '../../generated/actor-openclaw';
import { CAUSE } from '../../graph/event';
import type { Actor, Attempt, Delivery, Wake } from '../../sdk/actor';
import { buildMessage } from '../../sdk/agents/message';
import { recordOf } from '../../sdk/agents/tool-calls';
import { deliveryOf, HttpClient, type HttpResponse } from '../../sdk/http/client';
import { createToken } from '../../sdk/http/token';
import type { Finding, PluginContext } from '../../sdk/plugin';
import { reportCompletion } from './completion';
import { BODY_LIMIT, bodyFor, callbackOf, type Destination, given } from './request';

/** As many as the gateway itself remembers. */
const MOST_FAILURES_KEPT = 1000;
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

  /**
   * For five minutes the gateway answers a repeated key with the earlier result. That is right after a lost reply, but
   * a wake that is sent again because its run failed needs a new run, and so a new key.
   */
  const keysAfterFailure = new Map<string, string>();

  function outcomeOf(response: HttpResponse, wake: Wake, startedAt: number): Delivery {
    const reply = recordOf(response.text());
    if (!response.ok) {
      const reason = [response.summary(), ADVICE[response.status]].filter(Boolean).join('. ');
      // Runs in one session take turns, and the gateway gives up on one that has waited for 15 seconds.
      const isBusy = (response.status === 409 || response.status === 503) && reply?.ok === false;
      return isBusy ? { status: 'retry', busy: true, reason } : { ...deliveryOf(response, context.clock), reason };
    }
    if (reply?.ok !== true) return { status: 'retry', reason: `That is not a gateway's answer: ${response.summary()}` };
    const runId = textOf(reply.runId);
    // An older gateway answers as soon as the run begins.
    if (!isObject(reply.completion)) return { status: 'delivered', reason: `run ${runId}` };
    const delivery = reportCompletion({ wake, runId, completion: reply.completion, startedAt }, context);
    if (delivery.failed) {
      const [oldest = ''] = keysAfterFailure.keys();
      if (keysAfterFailure.size >= MOST_FAILURES_KEPT) keysAfterFailure.delete(oldest);
      keysAfterFailure.set(wake.id, `${wake.id}:after:${runId}`);
    }
    return delivery;
  }

  /** Asks whether the gateway knows the agent. Each request is invalid on purpose, so that none wakes anybody. */
  async function probeAgent(signal: AbortSignal): Promise<Finding[]> {
    const complaintAbout = async (body: object): Promise<string> =>
      textOf(recordOf((await post(JSON.stringify(body), {}, signal)).text())?.error);
    // An older gateway would overlook the second request's fault, and run the agent.
    if (!agentId || !(await complaintAbout({ waitForCompletion: '' })).includes('waitForCompletion')) return [];
    const complaint = await complaintAbout({ message: 'probe', agentId, deliver: false, sessionMode: 'persistent' });
    if (!complaint.includes('agentId')) return [];
    const fix = 'Set agent_id to one that "openclaw agents list" shows, and that hooks.allowedAgentIds admits.';
    return [{ category: 'service', status: 'error', detail: `${client.origin} said: ${complaint}`, fix }];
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
      const headers = {
        'idempotency-key': keysAfterFailure.get(wake.id) ?? wake.id,
        [CAUSE.header.toLowerCase()]: wake.id,
      };
      const startedAt = context.clock.now();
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
        if (!refused || !destination.sessionKey) {
          const delivery = outcomeOf(response, wake, startedAt);
          return delivery.status === 'delivered' ? { ...delivery, reason: `${delivery.reason}${note}` } : delivery;
        }
        note = `, outside the session that was asked for (${response.summary()})`;
        if (mayWarn) context.warn(`The gateway refused a session, so wakes keep no context: ${response.summary()}`);
        mayWarn = false;
      }
    },

    // A message that is too large for the gateway is cut down from this.
    preview: (wake) => buildMessage(wake),

    // The gateway checks the token first, then refuses a request with no message: so this wakes nobody.
    async probe({ signal, offline }): Promise<Finding[]> {
      if (offline) return [];
      try {
        const response = await post('{}', {}, signal);
        const detail = `${client.origin} ${response.status === 400 ? 'takes the token' : `said ${response.summary()}`}`;
        if (response.status === 400)
          return [{ category: 'credential', status: 'ok', detail }, ...(await probeAgent(signal))];
        const fix = ADVICE[response.status];
        return [{ category: fix === WRONG_TOKEN ? 'credential' : 'service', status: 'error', detail, fix }];
      } catch (error) {
        const fix = 'Start the gateway with "openclaw gateway", or correct base_url.';
        return [{ category: 'service', status: 'warning', detail: messageOf(error), fix }];
      }
    },
  };
}
