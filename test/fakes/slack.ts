import { createHmac, randomUUID } from 'node:crypto';
import { startServer } from '../support/http';

/** The arguments of `chat.postMessage` that make sense for a text, with their types. */
const ARGUMENTS = {
  channel: 'string',
  text: 'string',
  thread_ts: 'string',
  unfurl_links: 'boolean',
  unfurl_media: 'boolean',
};

/** Slack's incoming webhooks, whose errors are statuses with bare text, and its Web API, whose errors are 200s. */
export async function startSlack() {
  const slack = {
    token: 'xoxb-good',
    channels: {
      alerts: { member: true },
      lobby: { member: false },
      private: { member: false, hidden: true },
      old: { member: true, archived: true },
    },
    /** What people would see. `pings` are the mentions in it. */
    messages: [],
    /** So many further requests get a 429. */
    limited: 0,
    traffic: [],
    /** Is given the event for each message that the app posts, as its Request URL would be. */
    onEvent: undefined,
  };

  function post(fields) {
    const channel = slack.channels[fields.channel];
    if (Object.entries(fields).some(([name, value]) => name !== 'token' && typeof value !== ARGUMENTS[name]))
      return 'invalid_arguments';
    if (!channel || (channel.hidden && !channel.member)) return 'channel_not_found';
    if (channel.archived) return 'is_archived';
    if (!channel.member) return 'not_in_channel';
    if (!fields.text) return 'no_text';
    const text = fields.text.slice(0, 40_000);
    const ts = `1900000000.${String(slack.messages.length + 1).padStart(6, '0')}`;
    slack.messages.push({ ...fields, text, ts, pings: text.match(/<[!@#][^>]*>/g) ?? [] });
    slack.onEvent?.(messageEvent({ channel: fields.channel, text, ts, user: 'UBOT', bot_id: 'BOWN', app_id: 'AOWN' }));
  }

  const server = await startServer((request) => {
    const reply = answer(request);
    slack.traffic.push({ request, reply });
    return reply;
  });

  function answer(request) {
    const { url, headers, text } = request;
    const isForm = headers['content-type'] === 'application/x-www-form-urlencoded';
    const json = isForm ? Object.fromEntries(new URLSearchParams(text)) : request.json;
    if (slack.limited-- > 0) return { status: 429, headers: { 'retry-after': '1' }, body: 'rate_limited' };
    if (url.startsWith('/services/')) {
      const error = post({ ...json, channel: url.split('/').at(-1) });
      const failures = { channel_not_found: [404, error], is_archived: [410, 'channel_is_archived'] };
      const [status, body] = error ? (failures[error] ?? [400, 'invalid_payload']) : [200, 'ok'];
      return { status, body };
    }
    if (headers.authorization !== `Bearer ${slack.token}`) return { body: { ok: false, error: 'invalid_auth' } };
    if (url === '/api/auth.test') {
      return { headers: { 'x-oauth-scopes': 'chat:write' }, body: { ok: true, user: 'loop', team: 'Acme' } };
    }
    const error = url === '/api/chat.postMessage' ? post(json) : 'unknown_method';
    return { body: error ? { ok: false, error } : { ok: true, channel: json.channel, ts: slack.messages.at(-1).ts } };
  }
  return Object.assign(slack, {
    api: `${server.url}/api`,
    webhook: (channel) => `${server.url}/services/T0/B0/${channel}`,
  });
}

/** A message, as the Events API tells the app `AOWN` of it. */
export function messageEvent(fields) {
  return {
    type: 'event_callback',
    api_app_id: 'AOWN',
    event_id: randomUUID(),
    authorizations: [{ user_id: 'UBOT', is_bot: true }],
    event: { type: 'message', channel: 'alerts', ts: '1900000000.000000', ...fields },
  };
}

export function signedHeaders(text, secret, type = 'application/json') {
  const seconds = Math.floor(Date.now() / 1000);
  const signature = createHmac('sha256', secret).update(`v0:${seconds}:${text}`).digest('hex');
  return { 'content-type': type, 'x-slack-request-timestamp': `${seconds}`, 'x-slack-signature': `v0=${signature}` };
}
