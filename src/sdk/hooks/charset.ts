import { UserError } from '../../base/errors';
import { HookRefusal } from '../source';

const UTF8 = new TextDecoder('utf-8', { fatal: true });

export function charsetIn(contentType = ''): string | undefined {
  return /;\s*charset\s*=\s*["']?([\w.:-]+)/i.exec(contentType)?.[1];
}

/** Bytes that the charset does not have are refused, never replaced. */
export function decodeText(bytes: Uint8Array, charset: string | undefined): string {
  try {
    return (charset === undefined || /^utf-?8/i.test(charset) ? UTF8 : decoderFor(charset, bytes)).decode(bytes);
  } catch (error) {
    if (error instanceof RangeError) throw new HookRefusal(415, `No charset is named "${charset?.slice(0, 50)}"`);
    const advice = charset === undefined ? ': name its charset in Content-Type' : '';
    throw new UserError('bad-body', `The body is not ${charset ?? 'UTF-8'} text${advice}`);
  }
}

/** Node's own decoder gets Windows-1252 and several Asian charsets wrong, in ways that differ between its releases. */
function decoderFor(charset: string, bytes: Uint8Array): { decode(bytes: Uint8Array): string } {
  const encoding: typeof import('@exodus/bytes/encoding.js') = require('@exodus/bytes/encoding.js');
  // A byte order mark comes before the label, as on the web: `utf-16` alone does not say which byte is first.
  return new encoding.TextDecoder(encoding.getBOMEncoding(bytes) ?? charset, { fatal: true });
}
