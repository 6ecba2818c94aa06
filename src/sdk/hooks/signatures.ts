// How each sender signs its requests. Every check is over the raw bytes, and takes constant time.
import { createHmac, hash, timingSafeEqual } from 'node:crypto';
import { readPath } from '../../base/dot-path';
import { HookRefusal, type HookRequest } from '../source';
import { headerOf, readJson } from './body';

/** Throws a 401 unless the request was signed with `secret` and, where the scheme can tell, recently. */
export type Scheme = (request: HookRequest, secret: string, now: number) => void;

const FIVE_MINUTES = 300_000;

export const plainScheme: Scheme = (request, secret) => {
  const given = required(request, 'X-Hub-Signature-256', 'X-Signature');
  expectAmong([given], signBody(secret, request.body));
};

export const githubScheme: Scheme = (request, secret) => {
  expectAmong([required(request, 'X-Hub-Signature-256')], signBody(secret, request.body));
};

export const gitlabScheme: Scheme = (request, secret) => {
  // Node reads a header as one character per byte.
  expectAmong([Buffer.from(required(request, 'X-Gitlab-Token'), 'latin1').toString()], secret);
};

export const linearScheme: Scheme = (request, secret, now) => {
  expectAmong([required(request, 'Linear-Signature')], hmac(secret, 'hex', request.body));
  expectRecent(Number(readPath(readJson(request), ['webhookTimestamp'])), now, 60_000);
};

/** Sentry's timestamp is not signed, so it proves nothing. A replay is caught by the body's digest instead. */
export const sentryScheme: Scheme = (request, secret) => {
  expectAmong([required(request, 'Sentry-Hook-Signature')], hmac(secret, 'hex', request.body));
};

export const slackScheme: Scheme = (request, secret, now) => {
  const given = required(request, 'X-Slack-Signature');
  const seconds = required(request, 'X-Slack-Request-Timestamp');
  expectAmong([given], `v0=${hmac(secret, 'hex', request.body, `v0:${seconds}:`)}`);
  expectRecent(Number(seconds) * 1000, now, FIVE_MINUTES);
};

export const stripeScheme: Scheme = (request, secret, now) => {
  const fields = required(request, 'Stripe-Signature').split(/\s*,\s*/);
  const seconds = fields.find((field) => field.startsWith('t='))?.slice(2);
  expectAmong(fields, `v1=${hmac(secret, 'hex', request.body, `${seconds}.`)}`);
  expectRecent(Number(seconds) * 1000, now, FIVE_MINUTES);
};

export const standardScheme: Scheme = (request, secret, now) => {
  const header = (name: string): string => required(request, `webhook-${name}`, `svix-${name}`);
  const given = header('signature');
  const id = header('id');
  const seconds = header('timestamp');
  expectAmong(given.split(' '), signStandard(secret, id, seconds, request.body));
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

function expectAmong(given: string[], expected: string): void {
  // Digests have one length, so not even that of a token shows in the timing.
  const wanted = hash('sha256', expected, 'buffer');
  if (given.some((each) => timingSafeEqual(hash('sha256', each, 'buffer'), wanted))) return;
  throw new HookRefusal(401, 'The signature does not match');
}

function expectRecent(signedAt: number, now: number, windowMs: number): void {
  if (Math.abs(now - signedAt) <= windowMs) return;
  throw new HookRefusal(401, `The signed time is missing, or more than ${windowMs / 1000} seconds from ours`);
}
