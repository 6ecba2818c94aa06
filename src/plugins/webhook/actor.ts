import { stringifyJson } from '../../base/json';
import type { WebhookActorConfig } from '../../generated/actor-webhook';
import { CAUSE } from '../../graph/event';
import type { Actor, Wake } from '../../sdk/actor';
import { signBody, signStandard } from '../../sdk/hooks/signatures';
import { basicAuth, bearerAuth, deliveryOf, HttpClient, type HttpResponse } from '../../sdk/http/client';
import { createToken } from '../../sdk/http/token';
import type { PluginContext } from '../../sdk/plugin';
import { compileBody, rootsIn, stringsIn } from './body-template';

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
  const bodyOf = body_template ? templatedBody(body_template, context) : standardBody;

  return {
    async deliver(wake, attempt) {
      // As bytes, it waits for the reply outside the heap.
      const body = Buffer.from(stringifyJson(bodyOf(wake)));
      const headers: Record<string, string> = { 'idempotency-key': wake.id, [WAKE_HEADER]: wake.id };
      if (secret) Object.assign(headers, signatures(secret, wake.id, body, clock.now()));
      const send = (token?: string): Promise<HttpResponse> => {
        if (token) headers.authorization = bearerAuth(token);
        return client.send({ method, headers, body, glance: true }, attempt);
      };
      return deliveryOf(await (issued ? issued.use(send) : send()), clock);
    },
    probe: (options) => client.reach(options),
  };
}

function standardBody({ event, events, batched, prompt }: Wake): unknown {
  return { event, events: batched ? events : undefined, launch_prompt: prompt };
}

function templatedBody(template: unknown, { warn }: PluginContext): (wake: Wake) => unknown {
  const fill = compileBody(template);
  let mayWarn = !stringsIn(template).some(([text]) => rootsIn(text).includes('events'));
  return ({ id, route, key, event, events, prompt = '' }) => {
    if (mayWarn && events.length > 1) {
      mayWarn = false;
      warn(`Route ${route} wakes with several events, but body_template has no {{events}}: it sends only the newest`);
    }
    return fill({ event, events, launch_prompt: prompt, wake: { id, route, key } });
  };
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
