import type { TokenRecord, TokenRole } from '../graph/token';
import type { Database } from './database';

export interface TokenRow {
  name: string;
  role: TokenRole;
  hash: string;
  scope: string | null;
  created_at: number;
  expires_at: number | null;
  last_used_at: number | null;
}

/** The control API's named tokens. Only their hashes come here. */
export class Tokens {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  async list(): Promise<TokenRecord[]> {
    return (await this.#database.all<TokenRow>('SELECT * FROM tokens ORDER BY name')).map(tokenOf);
  }

  async find(hash: string): Promise<TokenRecord | undefined> {
    return (await this.#database.all<TokenRow>('SELECT * FROM tokens WHERE hash = ?', hash)).map(tokenOf)[0];
  }

  /** False if the name is taken. */
  async add({ name, role, scope, createdAt, expiresAt }: TokenRecord, hash: string): Promise<boolean> {
    const text = `INSERT INTO tokens (name, role, hash, scope, created_at, expires_at) VALUES (?, ?, ?, ?, ?, ?)
      ON CONFLICT (name) DO NOTHING`;
    const values = [name, role, hash, scope ? JSON.stringify(scope) : null, createdAt, expiresAt ?? null];
    return (await this.#database.transaction((sql) => sql.run(text, ...values))) > 0;
  }

  async noteUse(hash: string, at: number): Promise<void> {
    await this.#database.transaction((sql) => sql.run('UPDATE tokens SET last_used_at = ? WHERE hash = ?', at, hash));
  }

  /** Undefined if there is none by that name. */
  async remove(name: string): Promise<TokenRecord | undefined> {
    const text = 'DELETE FROM tokens WHERE name = ? RETURNING *';
    return (await this.#database.transaction((sql) => sql.all<TokenRow>(text, name))).map(tokenOf)[0];
  }
}

function tokenOf(row: TokenRow): TokenRecord {
  return {
    name: row.name,
    role: row.role,
    scope: row.scope === null ? undefined : (JSON.parse(row.scope) as string[]),
    createdAt: row.created_at,
    expiresAt: row.expires_at ?? undefined,
    lastUsedAt: row.last_used_at ?? undefined,
  };
}
