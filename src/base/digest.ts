import { hash } from 'node:crypto';

/** Names content by its value: 128 bits of SHA-256, in hex. */
export function digest(content: string | Buffer): string {
  return hash('sha256', content).slice(0, 32);
}
