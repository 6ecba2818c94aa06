// What a caller says of itself. It travels in headers, so that every method has it without asking.
import type { IncomingHttpHeaders } from 'node:http';
import { unescape as decode } from 'node:querystring';
import { LIMITS } from '../base/limits';
import { oneLine, shorten } from '../base/text';
import type { Author } from '../graph/audit';

export interface Claims extends Pick<Author, 'who' | 'message'> {
  /** The environment whose daemon the caller takes this to be. */
  environment?: string;
}

const WHO = 'x-orgloop-who';
const MESSAGE = 'x-orgloop-message';
const ENVIRONMENT = 'x-orgloop-environment';
const LONGEST_WHO = 80;

export function claimHeaders({ who, message, environment }: Claims): Record<string, string> {
  const headers: Record<string, string> = { [WHO]: encodeURIComponent(who) };
  if (message !== undefined) headers[MESSAGE] = encodeURIComponent(message);
  if (environment !== undefined) headers[ENVIRONMENT] = encodeURIComponent(environment);
  return headers;
}

/** Secrets are taken out before the text is cut, since a part of one would no longer be recognised. */
export function claimsIn(headers: IncomingHttpHeaders, redact: (text: string) => string): Claims {
  const text = (name: string): string => redact(decode(String(headers[name] ?? '')));
  // The daemon appends "(token NAME)" to a caller's name, so a caller must not be able to write that itself.
  const who = oneLine(text(WHO), LONGEST_WHO).replace(/\(\s*token\b/gi, '(claims token');
  return {
    who: who || 'unknown',
    message: shorten(text(MESSAGE), LIMITS.messageCharacters) || undefined,
    environment: oneLine(decode(String(headers[ENVIRONMENT] ?? ''))) || undefined,
  };
}
