import { stringifyJson } from '../../base/json';
import type { WebhookActorConfig } from '../../generated/actor-webhook';
import { CAUSE } from '../../graph/event';
import type { Actor, Attempt, Delivery, Wake } from '../../sdk/actor';
import { signBody, signStandard } from '../../sdk/hooks/signatures';
import { basicAuth, bearerAuth, deliveryOf, HttpClient, type HttpResponse } from '../../sdk/http/client';
import { createToken } from '../../sdk/http/token';
import type { PluginContext } from '../../sdk/plugin';
import { compileBody, usesEvents } from './body-template';

const WAKE_HEADER = CAUSE.header.toLowerCase();

export function createActor(config: WebhookActorConfig, context: PluginContext): Actor {
  const { url, auth, secret, body_template } = config;
  const method = config.method.toUpperCase();
  const { clock } = context;
  const client = new HttpClient(url, context.env(), {
    'content-type': 'application/json',
    ...config.headers,
    ...(auth?.type === 'basic' &&
      (auth.username || auth.password) && { authorization: basicAuth(auth.username ?? '', auth.password ?? '') }),
    ...(auth?.type === 'bearer' && auth.token && { authorization: `Bearer ${auth.token}` }),
  });
  const issued = auth?.type === 'bearer' && auth.token_command ? createToken(undefined, auth, context) : undefined;
  const bodyOf = body_template ? templatedBody(body_template) : standardBody;
  const holdsOneEvent = body_template !== undefined && !usesEvents(body_template);

  async function post(wake: Wake, requestId: string, attempt: Attempt): Promise<Delivery> {
    // As bytes, it waits for the reply outside the heap.
    const body = Buffer.from(stringifyJson(bodyOf(wake)));
    const headers: Record<string, string> = { 'idempotency-key': requestId, [WAKE_HEADER]: wake.id };
    if (secret) Object.assign(headers, signatures(secret, requestId, body, clock.now()));
    const send = (token?: string): Promise<HttpResponse> => {
      if (token) headers.authorization = bearerAuth(token);
      return client.send({ method, headers, body, statusOnly: true }, attempt);
    };
    return deliveryOf(await (issued ? issued.use(send) : send()), clock);
  }

  /** The compiler refuses such a batch, but one may have been queued before the template was changed. */
  async function postEach(wake: Wake, attempt: Attempt): Promise<Delivery> {
    for (const [index, event] of wake.events.entries()) {
      const delivery = await post({ ...wake, event, events: [event] }, `${wake.id}-${index + 1}`, attempt);
      if (delivery.status !== 'delivered') return delivery;
    }
    return { status: 'delivered' };
  }

  return {
    deliver: (wake, attempt) =>
      holdsOneEvent && wake.events.length > 1 ? postEach(wake, attempt) : post(wake, wake.id, attempt),
    probe: (options) => client.reach(options),
  };
}

function standardBody({ event, events, batched, prompt }: Wake): unknown {
  return { event, events: batched ? events : undefined, launch_prompt: prompt };
}

function templatedBody(template: unknown): (wake: Wake) => unknown {
  const fill = compileBody(template);
  return ({ id, route, key, event, events, prompt = '' }) =>
    fill({ event, events, launch_prompt: prompt, wake: { id, route, key } });
}

function signatures(secret: string, id: string, body: Buffer, now: number): Record<string, string> {
  const signature = signBody(secret, body);
  const seconds = String(Math.floor(now / 1000));
  return {
    'x-hub-signature-256': signature,
    'x-signature': signature,
    ...(secret.startsWith('whsec_') && {
      'webhook-id': id,
      'webhook-timestamp': seconds,
      'webhook-signature': signStandard(secret, id, seconds, body),
    }),
  };
}
