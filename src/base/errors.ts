/** What is wrong with one node. */
export interface NodeFault {
  address: string;
  message: string;
}

/** A problem that the user can fix. Anything else that is thrown is a bug, and is shown with its stack. */
export class UserError extends Error {
  override readonly name = 'UserError';
  /** A stable, machine-readable name for the kind of problem. */
  readonly code: string;
  /** The next step to take. */
  readonly help: string | undefined;
  /** The nodes that it is about, for a refused apply. */
  readonly faults: NodeFault[] | undefined;

  constructor(code: string, message: string, help?: string, faults?: NodeFault[]) {
    super(message);
    this.code = code;
    this.help = help;
    this.faults = faults;
  }
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join('; ');
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system or library error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | undefined)?.code;
  return typeof code === 'string' ? code : undefined;
}

/** The server's certificate was signed by an authority that this process does not know. */
export function isUnknownAuthority(error: unknown): boolean {
  return /SELF_SIGNED|^UNABLE_TO_/.test(codeOf(error) ?? '');
}

export const TRUST_AUTHORITY =
  'For a private certificate authority, set NODE_EXTRA_CA_CERTS in .env to its certificate, and restart any daemon that needs it.';
