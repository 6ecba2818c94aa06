import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { readTextIfPresent, writeAtomically } from '../base/files';

/** A shorter value would be found in ordinary words. */
const SHORTEST = 4;
/** Tokens that are renewed every hour must not make memory grow with uptime. */
const MOST_KEPT = 2000;

/** Takes known secrets out of text that came from elsewhere: an error, an actor's reply, a script's output. */
export class Secrets {
  readonly #labels = new Map<string, string>();
  #longestFirst: string[] = [];

  add(value: string, label = '[secret]'): void {
    if (value.length < SHORTEST || this.#labels.has(value)) return;
    const wellFormed = value.replace(/\p{Cs}/gu, '');
    const encoded = [
      JSON.stringify(value).slice(1, -1),
      encodeURIComponent(wellFormed),
      Buffer.from(value).toString('base64'),
    ];
    for (const form of [value, ...encoded]) this.#labels.set(form, label);
    for (const oldest of this.#labels.keys()) {
      if (this.#labels.size <= MOST_KEPT) break;
      if (this.#labels.get(oldest) === '[secret]') this.#labels.delete(oldest);
    }
    this.#longestFirst = [];
  }

  readonly redact = (text: string): string => {
    if (this.#longestFirst.length === 0)
      this.#longestFirst = [...this.#labels.keys()].sort((a, b) => b.length - a.length);
    let clean = text;
    for (const secret of this.#longestFirst) {
      const label = (): string => this.#labels.get(secret) as string;
      clean = clean.replaceAll(secret, label);
      // Text may have been shortened in the middle of one.
      const start = clean.includes('…') ? clean.lastIndexOf(secret.slice(0, SHORTEST), clean.lastIndexOf('…')) : -1;
      const end = clean.indexOf('…', start);
      if (start !== -1 && secret.startsWith(clean.slice(start, end)))
        clean = clean.slice(0, start) + label() + clean.slice(end);
    }
    return clean;
  };
}

/**
 * Secrets that were written into the YAML have to outlive it, for `start --resume`. The database gets them only
 * encrypted, with a key that stays in the state folder, so that no backup or copy of it gives them away.
 */
export class LiteralVault {
  readonly #keyFile: string;

  constructor(keyFile: string) {
    this.#keyFile = keyFile;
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
