import type { Clock } from '../../base/clock';
import { readPath, splitPath } from '../../base/dot-path';
import { UserError } from '../../base/errors';
import type { Emission } from '../../graph/event';
import type { HookRequest, HookResult } from '../source';
import { isLines, readJson, readLines } from './body';
import type { Particulars } from './particulars';
import { PRESETS, type Preset, type PresetName } from './presets';
import { type Scheme, type Signature, schemeOf, standardKey, standardScheme } from './signatures';

export interface OpenedHook extends Particulars {
  payload: unknown;
  verified: boolean;
}

export interface Signing {
  preset?: PresetName;
  /** Of several, any one will do. An empty one, as a variable leaves it between rotations, is passed over. */
  secret?: string | string[];
  /** Replaces the preset's own. */
  signature?: Signature;
}

/** Reads the requests of one sender. With no `secret`, it takes them unsigned. */
export class Sender {
  readonly #preset: Preset;
  readonly #scheme: Scheme;
  readonly #secrets: string[] | undefined;
  readonly #clock: Clock;

  constructor({ preset = 'default', secret, signature }: Signing, clock: Clock) {
    this.#preset = PRESETS[preset];
    const chosen = signature ?? this.#preset.signature;
    this.#scheme = typeof chosen === 'function' ? chosen : schemeOf(chosen);
    this.#clock = clock;
    if (secret === undefined) return;
    const secrets = [secret].flat().filter((each) => each !== '');
    // Anyone can sign with an empty key, and that is what decoding leaves of a secret that is not base64.
    if (secrets.length === 0 || (chosen === standardScheme && secrets.some((each) => standardKey(each).length === 0))) {
      throw new UserError('bad-secret', `The signing secret is empty, or not one that the ${preset} preset can use`);
    }
    if (chosen === PRESETS.basic.signature && !secrets.every((each) => /:./.test(each))) {
      throw new UserError('bad-secret', 'The secret of the basic preset is a user, a colon and a password');
    }
    this.#secrets = secrets;
  }

  /** Checks the signature, and only then reads the body. Throws what `receive` may throw. */
  open(request: HookRequest): OpenedHook {
    const verified = this.verify(request);
    const payload = this.read(request);
    return { payload, verified, ...this.describe(request, payload) };
  }

  /** False when there is no secret to check with. A missing, wrong or stale signature throws a 401. */
  verify(request: HookRequest): boolean {
    if (this.#secrets === undefined) return false;
    this.#scheme(request, this.#secrets, this.#clock.now());
    return true;
  }

  read(request: HookRequest): unknown {
    return (this.#preset.read ?? readJson)(request);
  }

  /** The events of a request that holds one on each line, or undefined for any other. Call `verify` first. */
  readLines(request: HookRequest): { payload: unknown; deliveryId?: string }[] | undefined {
    if (!this.#preset.isGeneric || !isLines(request)) return undefined;
    const { deliveryId } = this.describe(request, undefined);
    return readLines(request).map((payload, index) => ({
      payload,
      deliveryId: deliveryId && `${deliveryId}/${index}`,
    }));
  }

  describe(request: HookRequest, payload: unknown): Particulars {
    return this.#preset.describe(request, (path) => textAt(payload, splitPath(path)));
  }
}

/** The result of a request that stands for one event, unless its particulars say otherwise. */
export function resultOf(particulars: Particulars, event: Emission, verified: boolean): HookResult {
  const { handshake, ignored, author, isBot, wantsEmptyReply } = particulars;
  if (handshake) return { events: [], verified, reply: () => handshake };
  if (ignored) return { events: [], verified, reply: () => ({ ok: true, filtered: true, reason: ignored }) };
  if (author) event.provenance.author = author;
  if (isBot) event.provenance.author_type = 'bot';
  return { events: [event], verified, reply: wantsEmptyReply ? () => '' : undefined };
}

/** The reply to a request that may hold several events. */
export function replyWithIds(ids: string[]): unknown {
  return { ok: true, event_id: ids[0], event_ids: ids };
}

export function textAt(payload: unknown, path: readonly string[]): string | undefined {
  const value = readPath(payload, path);
  return typeof value === 'string' && value !== '' ? value : undefined;
}
