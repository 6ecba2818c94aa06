import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { readTextIfPresent, writeAtomically } from '../base/files';
import type { StateFolder } from './state-folder';

/**
 * Secrets that were written into the YAML have to outlive it, for `start --resume`. The database gets them only
 * encrypted, with a key that stays in the state folder, so that no backup or copy of it gives them away.
 */
export class LiteralCipher {
  readonly #keyFile: string;

  constructor(folder: StateFolder) {
    this.#keyFile = folder.path('literals.key');
  }

  async seal(literals: Record<string, string>): Promise<Record<string, string>> {
    const entries = Object.entries(literals);
    if (entries.length === 0) return {};
    if (!this.#key()) await writeAtomically(this.#keyFile, randomBytes(32).toString('hex'));
    const key = this.#key() as Buffer;
    const sealed = entries.map(([name, value]) => {
      const nonce = randomBytes(12);
      const cipher = createCipheriv('aes-256-gcm', key, nonce);
      const text = Buffer.concat([cipher.update(value, 'utf8'), cipher.final()]);
      return [name, Buffer.concat([nonce, cipher.getAuthTag(), text]).toString('base64')];
    });
    return Object.fromEntries(sealed) as Record<string, string>;
  }

  /** Leaves out what another state folder's key sealed; a node that needs one of those is then refused by name. */
  open(sealed: Record<string, string>): Record<string, string> {
    const key = this.#key();
    const literals: Record<string, string> = {};
    for (const [name, text] of key ? Object.entries(sealed) : []) {
      const bytes = Buffer.from(text, 'base64');
      const cipher = createDecipheriv('aes-256-gcm', key as Buffer, bytes.subarray(0, 12)).setAuthTag(
        bytes.subarray(12, 28),
      );
      try {
        literals[name] = Buffer.concat([cipher.update(bytes.subarray(28)), cipher.final()]).toString();
      } catch {
        // Sealed with another key.
      }
    }
    return literals;
  }

  #key(): Buffer | undefined {
    const text = readTextIfPresent(this.#keyFile);
    return text === undefined ? undefined : Buffer.from(text, 'hex');
  }
}
