import type { Database } from './database';

export interface StoredToken<Role> {
  name: string;
  role: Role;
  createdAt: number;
}

/** The control API's named tokens. Only their hashes come here. */
export class Tokens {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  list<Role>(): Promise<StoredToken<Role>[]> {
    return this.#database.all('SELECT name, role, created_at AS "createdAt" FROM tokens ORDER BY name');
  }

  async find<Role>(hash: string): Promise<Omit<StoredToken<Role>, 'createdAt'> | undefined> {
    return (await this.#database.all<StoredToken<Role>>('SELECT name, role FROM tokens WHERE hash = ?', hash))[0];
  }

  /** False if the name is taken. */
  async add({ name, role, createdAt }: StoredToken<string>, hash: string): Promise<boolean> {
    const text = 'INSERT INTO tokens (name, role, hash, created_at) VALUES (?, ?, ?, ?) ON CONFLICT (name) DO NOTHING';
    return (await this.#database.transaction((sql) => sql.run(text, name, role, hash, createdAt))) > 0;
  }

  /** False if there is none by that name. */
  async remove(name: string): Promise<boolean> {
    return (await this.#database.transaction((sql) => sql.run('DELETE FROM tokens WHERE name = ?', name))) > 0;
  }
}
