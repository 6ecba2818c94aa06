import { randomBytes } from 'node:crypto';

/** Who makes a change, and why. */
export interface Author {
  /** What the caller says of itself, such as `ada@laptop`. Nothing checks it. */
  who: string;
  /** The name of the token that the daemon checked. Absent for a caller on its own machine, who needs none. */
  token?: string;
  /** What `--message` gave. */
  message?: string;
}

/** What a change was asked to act on, and what came of it. */
export type AuditDetails = Record<string, string | number | boolean | readonly string[] | undefined>;

/** One change. It is stored before the change is made, and completed afterwards. */
export interface AuditEntry extends Author {
  id: string;
  at: number;
  /** Such as `apply`, `discard` or `token.revoke`. */
  action: string;
  details: AuditDetails;
  /** The call is under way, or met a crash or a failure, so all, some or none of the change was made. */
  unfinished?: true;
}

export function newAuditEntry(at: number, action: string, author: Author, details: AuditDetails): AuditEntry {
  const { who, token, message } = author;
  return { id: `aud_${randomBytes(8).toString('hex')}`, at, action, who, token, message, details };
}

/** `ada@laptop (token ci)`. */
export function signatureOf({ who, token }: Author): string {
  return token === undefined ? who : `${who} (token ${token})`;
}

/** `route review; states dead, held; count 3`. */
export function detailsText(details: AuditDetails): string {
  const given = Object.entries(details).filter(([, value]) => value !== undefined);
  return given.map(([name, value]) => `${name.replaceAll('_', ' ')} ${[value].flat().join(', ')}`).join('; ');
}
