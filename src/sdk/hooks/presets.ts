// What is particular to each service that pushes events: its signature, and where it names and numbers them.
import { digest } from '../../base/digest';
import type { HookRequest } from '../source';
import { headerOf, readJsonOrForm } from './body';
import type { Field, Particulars } from './particulars';
import {
  grafanaScheme,
  linearScheme,
  type Scheme,
  type Signature,
  slackScheme,
  standardScheme,
  stripeScheme,
} from './signatures';
import { describeSlack } from './slack';

export interface Preset {
  /** A function only where the sender signs more than the body. */
  signature: Signature | Scheme;
  /** It stands for no one service, so nothing is known of its bodies. */
  isGeneric?: true;
  read?(request: HookRequest): unknown;
  describe(request: HookRequest, field: Field): Particulars;
}

const OK = { ok: true };
const ATLASSIAN: Signature = { header: 'X-Hub-Signature', prefix: 'sha256=' };

const generic = (signature: Signature): Preset => ({
  signature,
  isGeneric: true,
  describe: (request) => ({ deliveryId: headerOf(request, 'x-github-delivery', 'webhook-id', 'idempotency-key') }),
});

const standard: Preset = {
  signature: standardScheme,
  describe: (request, field) => ({ kind: field('type'), deliveryId: headerOf(request, 'webhook-id', 'svix-id') }),
};

export const PRESETS = {
  default: generic({ header: ['X-Hub-Signature-256', 'X-Signature'], prefix: 'sha256=' }),
  basic: generic({ header: 'Authorization', prefix: 'Basic ', algorithm: 'none', encoding: 'base64' }),
  bearer: generic({ header: 'Authorization', prefix: 'Bearer ', algorithm: 'none' }),
  bitbucket: {
    signature: ATLASSIAN,
    describe: (request, field) => ({
      kind: headerOf(request, 'x-event-key')?.replaceAll(':', '.'),
      // The first of each pair is Bitbucket Cloud's, and the second Data Center's.
      deliveryId: headerOf(request, 'x-request-uuid', 'x-request-id'),
      author: field('actor.account_id') ?? field('actor.name'),
      handshake: headerOf(request, 'x-event-key') === 'diagnostics:ping' ? OK : undefined,
    }),
  },
  github: {
    signature: { header: 'X-Hub-Signature-256', prefix: 'sha256=' },
    read: readJsonOrForm,
    describe: (request, field) => ({
      kind: dotted(headerOf(request, 'x-github-event'), field('action')),
      deliveryId: headerOf(request, 'x-github-delivery'),
      author: field('sender.login'),
      handshake: headerOf(request, 'x-github-event') === 'ping' ? OK : undefined,
    }),
  },
  gitlab: {
    signature: { header: 'X-Gitlab-Token', algorithm: 'none' },
    describe: (request, field) => ({
      kind: dotted(field('object_kind') ?? field('event_name'), field('object_attributes.action')),
      deliveryId: headerOf(request, 'idempotency-key'),
      author: field('user.username') ?? field('user_username'),
    }),
  },
  grafana: {
    signature: grafanaScheme,
    // It repeats a notification on purpose while an alert fires, so equal bodies are not resends.
    describe: (_request, field) => ({ kind: field('status') }),
  },
  jira: {
    signature: ATLASSIAN,
    describe: (request, field) => ({
      kind: field('webhookEvent')?.replace(/^jira:/, ''),
      deliveryId: headerOf(request, 'x-atlassian-webhook-identifier'),
      // Never the display name, which anybody can choose.
      author:
        field('user.accountId') ??
        field('user.name') ??
        field('comment.updateAuthor.accountId') ??
        field('comment.updateAuthor.name'),
    }),
  },
  linear: {
    signature: linearScheme,
    describe: (request, field) => ({
      kind: dotted(field('type')?.toLowerCase(), field('action')),
      // Linear-Delivery is not signed, and a retry may bear a new time.
      deliveryId: digest(request.body.toString().replace(/"webhookTimestamp":\s*\d+/, '')),
      author: field('actor.name'),
    }),
  },
  pagerduty: {
    signature: { header: 'X-PagerDuty-Signature', prefix: 'v1=' },
    describe: (_request, field) => ({
      kind: field('event.event_type'),
      deliveryId: field('event.id'),
      author: field('event.agent.id'),
      handshake: field('event.event_type') === 'pagey.ping' ? OK : undefined,
    }),
  },
  sentry: {
    // Its timestamp is not signed, so it proves nothing. A replay is caught by the body's digest instead.
    signature: { header: 'Sentry-Hook-Signature' },
    describe: (request, field) => ({
      kind: dotted(headerOf(request, 'sentry-hook-resource'), field('action')),
      // Its Request-ID changes from one try to the next.
      deliveryId: digest(request.body),
      author: field('actor.name'),
    }),
  },
  shopify: {
    signature: { header: 'X-Shopify-Hmac-Sha256', encoding: 'base64' },
    describe: (request) => ({
      kind: headerOf(request, 'x-shopify-topic')?.replaceAll('/', '.'),
      deliveryId: headerOf(request, 'x-shopify-webhook-id'),
    }),
  },
  slack: {
    signature: slackScheme,
    read: readJsonOrForm,
    describe: (_request, field) => describeSlack(field),
  },
  stripe: {
    signature: stripeScheme,
    describe: (_request, field) => ({ kind: field('type'), deliveryId: field('id') }),
  },
  standard,
  svix: standard,
} satisfies Record<string, Preset>;

export type PresetName = keyof typeof PRESETS;

export function isGeneric(name: PresetName): boolean {
  return 'isGeneric' in PRESETS[name];
}

function dotted(subject: string | undefined, action: string | undefined): string | undefined {
  return subject && action ? `${subject}.${action}` : subject;
}
