import { createHmac } from 'node:crypto';
import { sign } from '@octokit/webhooks-methods';
import { Webhook } from 'standardwebhooks';
import Stripe from 'stripe';
import { describe, expect, test } from 'vitest';
import { ManualClock } from '../../src/base/clock';
import { Sender } from '../../src/sdk/hooks/sender';

const secret = 'whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw';
const NOW = Date.UTC(2030, 0, 7);
const seconds = NOW / 1000;
const hex = (text) => createHmac('sha256', secret).update(text).digest('hex');
const request = (body, headers = {}) => ({ path: [], query: new URLSearchParams(), headers, body: Buffer.from(body) });
const senderAt = (now, preset, key = secret) => new Sender({ preset, secret: key }, new ManualClock(now));
const standard = (prefix) => (body) => ({
  [`${prefix}-id`]: 'id-1',
  [`${prefix}-timestamp`]: String(seconds),
  [`${prefix}-signature`]: `v1a,AAAA v1,b2xk ${new Webhook(secret).sign('id-1', new Date(NOW), body)}`,
});

const SENDERS = {
  default: { headers: async (body) => ({ 'x-signature': await sign(secret, body), 'idempotency-key': 'id-1' }) },
  bearer: { headers: () => ({ authorization: `bearer ${secret}`, 'idempotency-key': 'id-1' }) },
  bitbucket: {
    fields: { actor: { account_id: '557058:1', display_name: 'Ann' } },
    headers: (body) => ({
      'x-hub-signature': `sha256=${hex(body)}`,
      'x-event-key': 'pullrequest:created',
      'x-request-uuid': 'id-1',
    }),
    says: { kind: 'pullrequest.created', author: '557058:1' },
  },
  grafana: {
    fields: { status: 'firing' },
    headers: (body) => ({
      'x-grafana-alerting-signature': hex(`${seconds}:${body}`),
      'x-grafana-alerting-timestamp': String(seconds),
    }),
    says: { kind: 'firing' },
    window: 300,
  },
  jira: {
    fields: { webhookEvent: 'jira:issue_created', user: { accountId: '5b10', displayName: 'Ann' } },
    headers: (body) => ({ 'x-hub-signature': `sha256=${hex(body)}`, 'x-atlassian-webhook-identifier': 'id-1' }),
    says: { kind: 'issue_created', author: '5b10' },
  },
  pagerduty: {
    fields: { event: { id: 'id-1', event_type: 'incident.triggered', agent: { id: 'PLH1HKV' } } },
    headers: (body) => ({ 'x-pagerduty-signature': `v1=${hex('old')},v1=${hex(body)}` }),
    says: { kind: 'incident.triggered', author: 'PLH1HKV' },
  },
  shopify: {
    headers: (body) => ({
      'x-shopify-hmac-sha256': createHmac('sha256', secret).update(body).digest('base64'),
      'x-shopify-topic': 'orders/create',
      'x-shopify-webhook-id': 'id-1',
    }),
    says: { kind: 'orders.create' },
  },
  github: {
    fields: { action: 'opened', sender: { login: 'ann' } },
    headers: async (body) => ({
      'x-hub-signature-256': await sign(secret, body),
      'x-github-event': 'issues',
      'x-github-delivery': 'id-1',
    }),
    says: { kind: 'issues.opened', author: 'ann' },
  },
  gitlab: {
    fields: { object_kind: 'merge_request', object_attributes: { action: 'merge' } },
    headers: () => ({ 'x-gitlab-token': secret, 'idempotency-key': 'id-1' }),
    says: { kind: 'merge_request.merge' },
  },
  linear: {
    fields: { type: 'Issue', action: 'create', webhookTimestamp: NOW },
    headers: (body) => ({ 'linear-signature': hex(body), 'linear-delivery': 'id-1' }),
    says: { kind: 'issue.create', deliveryId: expect.stringMatching(/^[0-9a-f]{32}$/) },
    window: 8 * 3600,
  },
  sentry: {
    fields: { action: 'created' },
    headers: (body) => ({ 'sentry-hook-signature': hex(body), 'sentry-hook-resource': 'issue' }),
    says: { kind: 'issue.created', deliveryId: expect.stringMatching(/^[0-9a-f]{32}$/) },
  },
  slack: {
    fields: { type: 'event_callback', event_id: 'id-1', event: { type: 'app_mention', user: 'U1' } },
    headers: (body) => ({
      'x-slack-request-timestamp': String(seconds),
      'x-slack-signature': `v0=${hex(`v0:${seconds}:${body}`)}`,
    }),
    says: { kind: 'app_mention', author: 'U1' },
    window: 300,
  },
  stripe: {
    fields: { id: 'id-1', type: 'invoice.paid' },
    headers: (payload) => ({
      'stripe-signature': `${Stripe.webhooks.generateTestHeaderString({ payload, secret, timestamp: seconds })},v1=00`,
    }),
    says: { kind: 'invoice.paid' },
    window: 300,
  },
  standard: {
    fields: { type: 'user.created' },
    headers: standard('webhook'),
    says: { kind: 'user.created' },
    window: 300,
  },
  svix: { headers: standard('svix'), window: 300 },
};

describe.each(Object.entries(SENDERS))('%s', (preset, { fields, headers, says, window }) => {
  // Spaced so that a check over re-serialised JSON would fail.
  const body = JSON.stringify({ ...fields, note: 'héllo ☃' }, undefined, 3);
  const unauthorised = expect.objectContaining({ status: 401 });

  test('a signed request gives its kind and id; a changed, unsigned or old one gets 401', async () => {
    const signed = request(body, await headers(body));
    const opened = senderAt(NOW, preset).open(signed);
    const id = preset === 'grafana' ? {} : { deliveryId: 'id-1' };
    expect(opened).toMatchObject({ verified: true, payload: JSON.parse(body), ...id, ...says });
    expect(senderAt(NOW, preset, ['whsec_b3RoZXI=', '', secret]).verify(signed)).toBe(true);

    expect(() => senderAt(NOW, preset, 'whsec_b3RoZXI=').open(signed)).toThrow(unauthorised);
    expect(() => senderAt(NOW, preset).open(request('not even JSON'))).toThrow(unauthorised);
    if (preset !== 'gitlab' && preset !== 'bearer') {
      expect(() => senderAt(NOW, preset).open(request(`${body} `, signed.headers))).toThrow(unauthorised);
    }
    expect(senderAt(NOW + (window ?? 86_400) * 1000, preset).verify(signed)).toBe(true);
    if (window) expect(() => senderAt(NOW + window * 1000 + 1000, preset).open(signed)).toThrow(unauthorised);
    expect(new Sender({ preset }, new ManualClock()).open(signed).verified).toBe(false);
  });
});

test("the services' published examples verify", () => {
  const github = request('Hello, World!', {
    'x-hub-signature-256': 'sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17',
  });
  expect(senderAt(NOW, 'github', "It's a Secret to Everybody").verify(github)).toBe(true);

  const standardExample = request('{"test": 2432232314}', {
    'webhook-id': 'msg_p5jXN8AQM9LWM0D4loKWxJek',
    'webhook-timestamp': '1614265330',
    'webhook-signature': 'v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=',
  });
  expect(senderAt(1_614_265_330_000, 'standard').verify(standardExample)).toBe(true);

  const slashCommand = request(
    'token=xyzz0WbapA4vBCDEFasx0q6G&team_id=T1DC2JH3J&team_domain=testteamnow&channel_id=G8PSS9T3V&channel_name=foobar&user_id=U2CERLKJA&user_name=roadrunner&command=%2Fwebhook-collect&text=&response_url=https%3A%2F%2Fhooks.slack.com%2Fcommands%2FT1DC2JH3J%2F397700885554%2F96rGlfmibIGlgcZRskXaIFfN&trigger_id=398738663015.47445629121.803a0bc887a14d10d2c447fce8b6703c',
    {
      'content-type': 'application/x-www-form-urlencoded',
      'x-slack-request-timestamp': '1531420618',
      'x-slack-signature': 'v0=a2114d57b48eac39b9ad189dd8316235a7b4a8d21a10bd27519666489c69b503',
    },
  );
  expect(senderAt(1_531_420_618_000, 'slack', '8f742231b10e8888abcd99yyyzzz85a5').open(slashCommand)).toMatchObject({
    verified: true,
    kind: 'command.webhook-collect',
    payload: { user_name: 'roadrunner' },
  });
});

test('a secret that leaves an empty key is refused', () => {
  expect(() => senderAt(NOW, 'standard', [secret, 'whsec_'])).toThrow('The signing secret is empty');
  expect(() => senderAt(NOW, 'default', ['', ''])).toThrow('The signing secret is empty');
  expect(() => senderAt(NOW, 'basic', 'ann:')).toThrow('a user, a colon and a password');

  const signedWithNothing = request('{}', {
    'x-signature': `sha256=${createHmac('sha256', '').update('{}').digest('hex')}`,
  });
  expect(() => senderAt(NOW, 'default', [secret, '']).verify(signedWithNothing)).toThrow('does not match');
});

// The digests are those of RFC 2202 and RFC 4231, test case 2.
test.each([
  [
    { signature: { header: 'X-A', algorithm: 'sha1', prefix: 'sha1=' } },
    'x-a',
    'sha1=EFFCDF6AE5EB2FA2D27416D5F184DF9C259A7C79',
  ],
  [
    { signature: { header: 'X-A', prefix: 'HMAC ', encoding: 'base64' } },
    'x-a',
    'HMAC W9zBRr9gdU5qBCQmCJV1x1oAPwidJzmDnexYuWTsOEM=',
  ],
  [{ signature: { header: 'X-A', algorithm: 'none' } }, 'x-a', 'Jefe'],
  [
    { preset: 'grafana' },
    'x-grafana-alerting-signature',
    '5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843',
  ],
  [{ preset: 'basic', secret: 'Aladdin:open sesame' }, 'authorization', 'Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ=='],
])('%j takes its one right header', (signing, header, value) => {
  const sender = new Sender({ secret: 'Jefe', ...signing }, new ManualClock());
  const verify = (given) => () => sender.verify(request('what do ya want for nothing?', { [header]: given }));
  expect(verify(value)()).toBe(true);
  for (const wrong of [value.slice(0, -1), value.slice(1), `${value}0`, ','])
    expect(verify(wrong)).toThrow('does not match');
});
