import { hash, randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { UserError } from '../../base/errors';
import type { NewToken } from '../../control/api';
import { claimsIn } from '../../control/claims';
import { TOKEN_ROLES, type TokenRecord, type TokenRole } from '../../graph/token';
import type { Caller, Handlers } from '../calls/caller';
import type { Runtime } from '../runtime';

/** A dashboard that polls must not cost a commit for each request. */
const NOTE_USE_EVERY_MS = 60_000;

const newToken = (): string => `olp_${randomBytes(24).toString('base64url')}`;
/** Tokens are compared by hash, so the time that a comparison takes tells nothing about them. */
const hashOf = (token: string): string => hash('sha256', token);

/** Tells who is calling. The state folder's own tokens are made anew at each start; named ones are stored as hashes. */
export class Access {
  readonly own = { token: newToken(), api_token: newToken(), hook_token: newToken() };
  readonly #runtime: Runtime;
  readonly #roles = new Map<string, TokenRole>([
    [hashOf(this.own.token), 'apply'],
    [hashOf(this.own.api_token), 'read'],
  ]);

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    for (const token of Object.values(this.own)) runtime.secrets.add(token);
  }

  /** Undefined for a token that is not known. One that has expired is refused. */
  async callerOf({ headers }: IncomingMessage): Promise<Caller | undefined> {
    const token = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
    if (token === undefined) return undefined;
    const role = this.#roles.get(hashOf(token));
    const rights = role ? { role } : await this.#rightsOfNamed(hashOf(token));
    if (!rights) return undefined;
    const { secrets } = this.#runtime;
    return { ...claimsIn(headers, (text) => secrets.redact(text)), ...rights };
  }

  isOwnHook({ headers }: IncomingMessage): boolean {
    const token = headers['x-orgloop-hook-token'];
    return typeof token === 'string' && hashOf(token) === hashOf(this.own.hook_token);
  }

  get handlers(): Pick<Handlers, 'tokens' | 'createToken' | 'revokeToken'> {
    const { store, clock } = this.#runtime;
    return {
      tokens: () => store.tokens.list(),
      async createToken(request) {
        checkNewToken(request);
        const { name, role, scope, lifetimeMs } = request;
        const createdAt = clock.now();
        const expiresAt = lifetimeMs === undefined ? undefined : createdAt + lifetimeMs;
        const record: TokenRecord = { name, role, scope, createdAt, expiresAt };
        const token = newToken();
        if (await store.tokens.add(record, hashOf(token))) return { ...record, token };
        throw new UserError(
          'token-exists',
          `A token is already named "${name}"`,
          'Revoke it first, or choose another name.',
        );
      },
      async revokeToken({ name }) {
        const revoked = await store.tokens.remove(name);
        if (revoked) return revoked;
        throw new UserError('unknown-token', `No token is named "${name}"`, 'See "orgloop token list".');
      },
    };
  }

  async #rightsOfNamed(tokenHash: string): Promise<Pick<Caller, 'token' | 'role' | 'scope'> | undefined> {
    const { store, clock } = this.#runtime;
    const found = await store.tokens.find(tokenHash);
    if (!found) return undefined;
    const { name, role, scope, expiresAt, lastUsedAt } = found;
    const now = clock.now();
    if (expiresAt !== undefined && expiresAt <= now) {
      throw new UserError(
        'unauthorized',
        `The token ${name} expired at ${new Date(expiresAt).toISOString()}`,
        'Make a new one with "orgloop token create".',
      );
    }
    // A store that cannot be written can still be read, so a failure here must not refuse the call.
    if (lastUsedAt === undefined || now - lastUsedAt >= NOTE_USE_EVERY_MS)
      await store.tokens.noteUse(tokenHash, now).catch(() => {});
    return { token: name, role, scope };
  }
}

function checkNewToken({ name, role, scope, lifetimeMs }: NewToken): void {
  const refuse = (problem: string): never => {
    throw new UserError('bad-token', problem);
  };
  if (typeof name !== 'string' || !/^[\w.@-]{1,64}$/.test(name))
    refuse('A token needs a name of up to 64 letters, digits and "._@-"');
  if (!TOKEN_ROLES.includes(role)) refuse('A token needs the role read, operate or apply');
  if (lifetimeMs !== undefined && !(Number.isSafeInteger(lifetimeMs) && lifetimeMs > 0))
    refuse('A token must last longer than no time at all');
  if (scope === undefined) return;
  if (role === 'read') refuse('A scope limits what a token may change, and the role read changes nothing');
  const isPattern = (pattern: unknown): boolean =>
    typeof pattern === 'string' && /^[\w.*?{},[\]-]{1,200}$/.test(pattern);
  if (!Array.isArray(scope) || scope.length === 0 || !scope.every(isPattern))
    refuse('A scope is an address, a glob such as "route.team.web.*", or a module such as "module.team.web"');
}
