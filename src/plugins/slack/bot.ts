// Slack's Web API, where most failures are a 200 that says `ok: false`.
import type { Clock } from '../../base/clock';
import { messageOf } from '../../base/errors';
import { oneLine } from '../../base/text';
import type { SlackConfig } from '../../generated/actor-slack';
import type { Attempt, Delivery } from '../../sdk/actor';
import { bearerAuth, deliveryOf, HttpClient, type HttpResponse, retryAfterMs } from '../../sdk/http/client';
import { createToken, type Token } from '../../sdk/http/token';
import type { Finding, PluginContext } from '../../sdk/plugin';

interface Answer {
  status: number;
  response: HttpResponse;
  body: { ok?: boolean; error?: string; ts?: string; user?: string; team?: string };
}

const BAD_TOKEN = /^(invalid_auth|not_authed|token_expired|token_revoked|account_inactive)$/;
/** Faults of the message itself. The rest pass, or end when someone invites the bot or replaces its token. */
const FINAL = /^(is_archived|no_text|msg_too_long|invalid_arguments|invalid_thread_ts|thread_not_found)$/;
const HINTS = new Map([
  ['not_in_channel', ': invite the bot to the channel'],
  // A bot cannot see a private channel that it is not in.
  ['channel_not_found', ': if the channel is private, invite the bot to it; otherwise check its name'],
]);

export class Bot {
  readonly #client: HttpClient;
  readonly #token: Token;
  readonly #clock: Clock;

  constructor(config: SlackConfig, context: PluginContext) {
    this.#client = new HttpClient(config.base_url, context.env(), {
      'content-type': 'application/json; charset=utf-8',
    });
    this.#token = createToken(config.token, config, context);
    this.#clock = context.clock;
  }

  async post(message: object, attempt: Attempt): Promise<{ delivery: Delivery; ts?: string; error?: string }> {
    const { response, body } = await this.#call('chat.postMessage', message, attempt);
    if (!response.ok) return { delivery: deliveryOf(response, this.#clock) };
    if (body.ok) return { delivery: { status: 'delivered' }, ts: body.ts };
    const error = oneLine(String(body.error));
    const reason = `Slack answered ${error}${HINTS.get(error) ?? ''}`;
    if (FINAL.test(error)) return { delivery: { status: 'rejected', reason }, error };
    return { delivery: { status: 'retry', reason, retryAfterMs: retryAfterMs(response, this.#clock) }, error };
  }

  /** `auth.test` only says whose token this is. */
  async probe(signal: AbortSignal): Promise<Finding> {
    const answer = await this.#call('auth.test', {}, signal).catch(messageOf);
    if (typeof answer === 'string' || !answer.response.ok) {
      const why = typeof answer === 'string' ? answer : answer.response.summary();
      return { category: 'service', status: 'warning', detail: `Slack could not be asked about the token: ${why}` };
    }
    const { response, body } = answer;
    const fix = 'Give the app the chat:write scope, install it, and use its bot token.';
    if (!body.ok)
      return { category: 'credential', status: 'error', detail: `Slack answered ${oneLine(String(body.error))}`, fix };
    const scopes = response.headers['x-oauth-scopes']?.toString().split(/\s*,\s*/);
    const found = { category: 'credential', identity: oneLine(`${body.user} in ${body.team}`), scopes } as const;
    if (scopes && !scopes.includes('chat:write'))
      return { ...found, status: 'error', detail: 'The token cannot post', fix };
    return { ...found, status: 'ok', detail: 'Slack accepts the token' };
  }

  #call(method: string, fields: object, cancel: Attempt | AbortSignal): Promise<Answer> {
    return this.#token.use<Answer>(
      async (token) => {
        const request = {
          path: `/${method}`,
          headers: { authorization: bearerAuth(token) },
          body: JSON.stringify(fields),
        };
        const response = await this.#client.send(request, cancel);
        return { status: response.status, response, body: response.ok ? response.json() : {} };
      },
      ({ status, body }) => status === 401 || BAD_TOKEN.test(body.error ?? ''),
    );
  }
}
