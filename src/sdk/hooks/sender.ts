// What is particular to each service that pushes events: its signature, and where it names and numbers them.
import type { Clock } from '../../base/clock';
import { digest } from '../../base/digest';
import { readPath, splitPath } from '../../base/dot-path';
import { UserError } from '../../base/errors';
import type { HookRequest } from '../source';
import { headerOf, readJson, readJsonOrForm } from './body';
import * as schemes from './signatures';

/** What a request says about itself. */
export interface Particulars {
  /** The sender's name for this kind of event, such as `issue.created`. */
  kind?: string;
  deliveryId?: string;
  author?: string;
  /** The sender is only testing the address. This is the reply that it wants, and there is no event. */
  handshake?: unknown;
}

export interface OpenedHook extends Particulars {
  payload: unknown;
  verified: boolean;
}

interface Preset {
  scheme: schemes.Scheme;
  read?(request: HookRequest): unknown;
  describe(request: HookRequest, field: (path: string) => string | undefined): Particulars;
}

const standard: Preset = {
  scheme: schemes.standardScheme,
  describe: (request, field) => ({ kind: field('type'), deliveryId: headerOf(request, 'webhook-id', 'svix-id') }),
};

const PRESETS = {
  default: {
    scheme: schemes.plainScheme,
    describe: (request) => ({ deliveryId: headerOf(request, 'x-github-delivery', 'webhook-id', 'idempotency-key') }),
  },
  github: {
    scheme: schemes.githubScheme,
    read: readJsonOrForm,
    describe: (request, field) => ({
      kind: dotted(headerOf(request, 'x-github-event'), field('action')),
      deliveryId: headerOf(request, 'x-github-delivery'),
      author: field('sender.login'),
      handshake: headerOf(request, 'x-github-event') === 'ping' ? { ok: true } : undefined,
    }),
  },
  gitlab: {
    scheme: schemes.gitlabScheme,
    describe: (request, field) => ({
      kind: dotted(field('object_kind') ?? field('event_name'), field('object_attributes.action')),
      deliveryId: headerOf(request, 'idempotency-key'),
      author: field('user.username') ?? field('user_username'),
    }),
  },
  linear: {
    scheme: schemes.linearScheme,
    describe: (request, field) => ({
      kind: dotted(field('type')?.toLowerCase(), field('action')),
      deliveryId: headerOf(request, 'linear-delivery') ?? digest(request.body),
      author: field('actor.name'),
    }),
  },
  sentry: {
    scheme: schemes.sentryScheme,
    describe: (request, field) => ({
      kind: dotted(headerOf(request, 'sentry-hook-resource'), field('action')),
      // Its Request-ID changes from one try to the next.
      deliveryId: digest(request.body),
      author: field('actor.name'),
    }),
  },
  slack: {
    scheme: schemes.slackScheme,
    read: readJsonOrForm,
    describe: (_request, field) => ({
      kind: field('event.type') ?? field('type') ?? (field('command') && dotted('command', field('command')?.slice(1))),
      deliveryId: field('event_id') ?? field('trigger_id'),
      author: field('event.user') ?? field('user.id') ?? field('user_id'),
      handshake: field('type') === 'url_verification' ? { challenge: field('challenge') } : undefined,
    }),
  },
  stripe: {
    scheme: schemes.stripeScheme,
    describe: (_request, field) => ({ kind: field('type'), deliveryId: field('id') }),
  },
  standard,
  svix: standard,
} satisfies Record<string, Preset>;

export type PresetName = keyof typeof PRESETS;

export function isPresetName(name: string): name is PresetName {
  return Object.hasOwn(PRESETS, name);
}

/** Reads the requests of one sender. With no `secret`, it takes them unsigned. */
export class Sender {
  readonly #preset: Preset;
  readonly #secret: string | undefined;
  readonly #clock: Clock;

  constructor({ preset = 'default', secret }: { preset?: PresetName; secret?: string }, clock: Clock) {
    this.#preset = PRESETS[preset];
    this.#secret = secret;
    this.#clock = clock;
    // Anyone can sign with an empty key, and that is what decoding leaves of a secret that is not base64.
    if (secret !== undefined && (this.#preset === standard ? schemes.standardKey(secret) : secret).length === 0) {
      throw new UserError('bad-secret', `The signing secret is empty, or not one that the ${preset} preset can use`);
    }
  }

  /** Checks the signature, and only then reads the body. Throws what `receive` may throw. */
  open(request: HookRequest): OpenedHook {
    const verified = this.verify(request);
    const payload = this.read(request);
    return { payload, verified, ...this.describe(request, payload) };
  }

  /** False when there is no secret to check with. A missing, wrong or stale signature throws a 401. */
  verify(request: HookRequest): boolean {
    if (this.#secret === undefined) return false;
    this.#preset.scheme(request, this.#secret, this.#clock.now());
    return true;
  }

  read(request: HookRequest): unknown {
    return (this.#preset.read ?? readJson)(request);
  }

  describe(request: HookRequest, payload: unknown): Particulars {
    return this.#preset.describe(request, (path) => textAt(payload, splitPath(path)));
  }
}

export function textAt(payload: unknown, path: readonly string[]): string | undefined {
  const value = readPath(payload, path);
  return typeof value === 'string' && value !== '' ? value : undefined;
}

function dotted(subject: string | undefined, action: string | undefined): string | undefined {
  return subject && action ? `${subject}.${action}` : subject;
}
