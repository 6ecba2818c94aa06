// How each sender signs its requests. Every check is over the body's bytes, before they are parsed, and takes constant time.
import { createHmac, hash, timingSafeEqual } from 'node:crypto';
import { readPath } from '../../base/dot-path';
import { HookRefusal, type HookRequest } from '../source';
import { headerOf, readJson } from './body';

/** How a sender signs a body. The presets are written in these terms, and so is a source's `signature`. */
export interface Signature {
  /** Of several, the first that the request has. */
  header: string | string[];
  prefix?: string;
  /** Default: hex for a digest, and a secret as it is. */
  encoding?: 'hex' | 'base64' | 'base64url';
  /** The hash of the HMAC, by default SHA-256. With `none`, the header holds the secret itself. */
  algorithm?: 'sha1' | 'sha256' | 'sha384' | 'sha512' | 'none';
}

/** Throws a 401 unless the request was signed with one of `secrets` and, where the scheme can tell, recently. */
export type Scheme = (request: HookRequest, secrets: readonly string[], now: number) => void;

const FIVE_MINUTES = 300_000;
/** Linear tries again after a minute, an hour and six hours, and may keep the first try's time. */
const LINEAR_RETRIES_MS = 8 * 3_600_000;

/** `lead` is what the sender puts before the body when it signs. */
export function schemeOf({ header, prefix = '', encoding, algorithm = 'sha256' }: Signature, lead = ''): Scheme {
  const names = [header].flat();
  const digestEncoding = encoding ?? 'hex';
  const isHex = encoding === 'hex' || (encoding === undefined && algorithm !== 'none');
  const withoutPrefix = (value: string): string[] =>
    value.slice(0, prefix.length).toLowerCase() === prefix.toLowerCase() ? [value.slice(prefix.length).trim()] : [];
  return (request, secrets) => {
    // Node reads a header as one character per byte.
    const value = Buffer.from(required(request, ...names), 'latin1').toString();
    // While a sender rotates its secret, it may list a signature for each.
    const listed = algorithm === 'none' || !value.includes(',') ? [value] : [value, ...value.split(/\s*,\s*/)];
    const given = listed.flatMap(withoutPrefix).map((each) => (isHex ? each.toLowerCase() : each));
    expectSigned(request, secrets, given, (secret, body) =>
      algorithm === 'none'
        ? Buffer.from(secret).toString(encoding)
        : createHmac(algorithm, secret).update(lead).update(body).digest(digestEncoding),
    );
  };
}

/** Grafana signs the time only if its contact point names a header for it, and has no name of its own for that. */
export const grafanaScheme: Scheme = (request, secrets, now) => {
  const seconds = headerOf(request, 'X-Grafana-Alerting-Timestamp', 'X-Grafana-Alerting-Signature-Timestamp');
  schemeOf({ header: 'X-Grafana-Alerting-Signature' }, seconds && `${seconds}:`)(request, secrets, now);
  if (seconds) expectRecent(Number(seconds) * 1000, now, FIVE_MINUTES);
};

export const linearScheme: Scheme = (request, secrets, now) => {
  schemeOf({ header: 'Linear-Signature' })(request, secrets, now);
  expectRecent(Number(readPath(readJson(request), ['webhookTimestamp'])), now, LINEAR_RETRIES_MS);
};

export const slackScheme: Scheme = (request, secrets, now) => {
  const seconds = required(request, 'X-Slack-Request-Timestamp');
  schemeOf({ header: 'X-Slack-Signature', prefix: 'v0=' }, `v0:${seconds}:`)(request, secrets, now);
  expectRecent(Number(seconds) * 1000, now, FIVE_MINUTES);
};

export const stripeScheme: Scheme = (request, secrets, now) => {
  const seconds = /(?:^|,)\s*t=(\d+)/.exec(required(request, 'Stripe-Signature'))?.[1];
  schemeOf({ header: 'Stripe-Signature', prefix: 'v1=' }, `${seconds}.`)(request, secrets, now);
  expectRecent(Number(seconds) * 1000, now, FIVE_MINUTES);
};

export const standardScheme: Scheme = (request, secrets, now) => {
  const header = (name: string): string => required(request, `webhook-${name}`, `svix-${name}`);
  const given = header('signature').split(' ');
  const id = header('id');
  const seconds = header('timestamp');
  expectSigned(request, secrets, given, (secret, body) => signStandard(secret, id, seconds, body));
  expectRecent(Number(seconds) * 1000, now, FIVE_MINUTES);
};

/** The value of `X-Hub-Signature-256` and `X-Signature`. */
export function signBody(secret: string, body: string | Buffer): string {
  return `sha256=${hmac(secret, 'hex', body)}`;
}

/** The value of Standard Webhooks' `webhook-signature`. */
export function signStandard(secret: string, id: string, seconds: string, body: string | Buffer): string {
  return `v1,${hmac(standardKey(secret), 'base64', body, `${id}.${seconds}.`)}`;
}

export function standardKey(secret: string): Buffer {
  return Buffer.from(secret.replace(/^whsec_/, ''), 'base64');
}

function hmac(key: string | Buffer, encoding: 'hex' | 'base64', body: string | Buffer, prefix = ''): string {
  return createHmac('sha256', key).update(prefix).update(body).digest(encoding);
}

function required(request: HookRequest, ...names: string[]): string {
  const value = headerOf(request, ...names);
  if (value === undefined) throw new HookRefusal(401, `The request has no ${names.join(' or ')} header`);
  return value;
}

/**
 * Some senders sign a body and then compress it, and others sign what they send. Both need the secret, so both pass.
 */
function expectSigned(
  { body, compressed }: HookRequest,
  secrets: readonly string[],
  given: string[],
  sign: (secret: string, body: Buffer) => string,
): void {
  // Digests have one length, so not even that of a token shows in the timing.
  const digests = given.map((each) => hash('sha256', each, 'buffer'));
  for (const signed of compressed ? [body, compressed] : [body]) {
    for (const secret of secrets) {
      const wanted = hash('sha256', sign(secret, signed), 'buffer');
      if (digests.some((each) => timingSafeEqual(each, wanted))) return;
    }
  }
  throw new HookRefusal(401, 'The signature does not match');
}

function expectRecent(signedAt: number, now: number, windowMs: number): void {
  if (Math.abs(now - signedAt) <= windowMs) return;
  throw new HookRefusal(401, `The signed time is missing, or more than ${windowMs / 1000} seconds from ours`);
}
