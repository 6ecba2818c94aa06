import { hash, randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { UserError } from '../../base/errors';
import type { ControlApi, TokenRole } from '../../control/api';
import type { Runtime } from '../runtime';

export interface Caller {
  role: TokenRole;
  /** Absent for the state folder's own tokens. */
  name?: string;
}

const newToken = (): string => `olp_${randomBytes(24).toString('base64url')}`;
/** Tokens are compared by hash, so the time that a comparison takes tells nothing about them. */
const hashOf = (token: string): string => hash('sha256', token);

/** Who may do what. The state folder's own tokens are made anew at each start; named ones are stored as hashes. */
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

  async callerOf({ headers }: IncomingMessage): Promise<Caller | undefined> {
    const token = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
    if (token === undefined) return undefined;
    const role = this.#roles.get(hashOf(token));
    return role ? { role } : this.#runtime.store.tokens.find<TokenRole>(hashOf(token));
  }

  isOwnHook({ headers }: IncomingMessage): boolean {
    const token = headers['x-orgloop-hook-token'];
    return typeof token === 'string' && hashOf(token) === hashOf(this.own.hook_token);
  }

  get api(): Pick<ControlApi, 'tokens' | 'createToken' | 'revokeToken'> {
    const { store, clock } = this.#runtime;
    return {
      tokens: () => store.tokens.list<TokenRole>(),
      async createToken({ name, role }) {
        if (!/^[\w.@-]{1,64}$/.test(name) || (role !== 'read' && role !== 'apply')) {
          throw new UserError(
            'bad-token',
            'A token needs a name of letters, digits and "._@-", and the role read or apply',
          );
        }
        const record = { name, role, createdAt: clock.now() };
        const token = newToken();
        if (await store.tokens.add(record, hashOf(token))) return { ...record, token };
        throw new UserError(
          'token-exists',
          `A token is already named "${name}"`,
          'Revoke it first, or choose another name.',
        );
      },
      async revokeToken({ name }) {
        if (!(await store.tokens.remove(name))) throw new UserError('unknown-token', `No token is named "${name}"`);
      },
    };
  }
}
