// Reads a form, URL-encoded or multipart, as a map of its fields. A name that repeats gets a list.
import { parse } from 'node:querystring';
import { obtain } from '../../base/collections';
import { messageOf, UserError } from '../../base/errors';
import type { JsonObject } from '../../base/json';
import { LIMITS } from '../../base/limits';
import { HookRefusal, type HookRequest } from '../source';
import { charsetIn, decodeText } from './charset';

const MOST_FIELDS = 10_000;

const tooManyFields = (): HookRefusal => new HookRefusal(413, `A form may have at most ${MOST_FIELDS} fields`);

export function readForm({ headers, body }: HookRequest): JsonObject {
  const charset = charsetIn(headers['content-type']);
  // Each escape is one byte of the charset, so the fields are kept as a character a byte until they are whole.
  const bytes = body.toString('latin1');
  if (bytes.split('&', MOST_FIELDS + 1).length > MOST_FIELDS) throw tooManyFields();
  const fields = parse(bytes, '&', '=', { maxKeys: 0, decodeURIComponent: unescapeBytes });
  const decode = (field = ''): string => decodeText(Buffer.from(field, 'latin1'), charset);
  return gather(
    Object.entries(fields).flatMap(([name, values]) =>
      [values].flat().map((value): [string, string] => [decode(name), decode(value)]),
    ),
  );
}

function unescapeBytes(text: string): string {
  return text.replace(/(?:%[\da-f]{2}){1,1000}/gi, (run) =>
    Buffer.from(run.replaceAll('%', ''), 'hex').toString('latin1'),
  );
}

/** A part with a filename is an uploaded file, of which only its name, type and size are kept. */
export async function readMultipart({ headers, body }: HookRequest): Promise<JsonObject> {
  const { getMultipartBoundary, MaxPartsExceededError, parseMultipart } = await import('@remix-run/multipart-parser');
  const contentType = headers['content-type'] ?? '';
  const boundary = getMultipartBoundary(contentType);
  if (!boundary) throw new UserError('bad-body', 'The Content-Type of a multipart form must name its boundary');
  const limits = { maxParts: MOST_FIELDS, maxFileSize: LIMITS.bodyBytes, maxTotalSize: LIMITS.bodyBytes };
  try {
    const fields = Array.from(parseMultipart(body, { boundary, ...limits }), (part): [string, unknown] => {
      const { name, filename, mediaType = 'text/plain', size } = part;
      if (name === undefined) throw new Error('a part has no name');
      // The parser's `isFile` also holds for any part of type application/octet-stream, which some senders give to fields.
      if (filename !== undefined) return [name, { filename, content_type: mediaType, size }];
      // The part's own charset comes before that of the whole form.
      return [name, decodeText(part.bytes, charsetIn(part.headers['content-type']) ?? charsetIn(contentType))];
    });
    return gather(fields);
  } catch (error) {
    if (error instanceof MaxPartsExceededError) throw tooManyFields();
    if (error instanceof UserError || error instanceof HookRefusal) throw error;
    throw new UserError('bad-body', `The body is not a valid multipart form: ${messageOf(error)}`);
  }
}

function gather(fields: Iterable<[string, unknown]>): JsonObject {
  const byName = new Map<string, unknown[]>();
  for (const [name, value] of fields) obtain(byName, name, () => []).push(value);
  return Object.fromEntries(Array.from(byName, ([name, values]) => [name, values.length > 1 ? values : values[0]]));
}
