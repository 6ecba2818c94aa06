// Turns a request's bytes into a payload.
import { obtain } from '../../base/collections';
import { messageOf, UserError } from '../../base/errors';
import { type JsonObject, parseJson } from '../../base/json';
import { HookRefusal, type HookRequest } from '../source';

const FORM = 'application/x-www-form-urlencoded';
const MOST_FORM_FIELDS = 10_000;
const UTF8 = new TextDecoder('utf-8', { fatal: true });

/** The first of these headers that has a value. */
export function headerOf({ headers }: HookRequest, ...names: string[]): string | undefined {
  for (const name of names) {
    const value = headers[name.toLowerCase()];
    if (value) return String(value);
  }
  return undefined;
}

/** `Content-Type` in lower case, without its parameters. */
export function mediaTypeOf({ headers }: HookRequest): string {
  return (headers['content-type'] ?? '').replace(/;.*/, '').trim().toLowerCase();
}

/** The body as JSON, whatever its content type says: `curl -d` calls everything a form. */
export function readJson(request: HookRequest): unknown {
  return jsonFrom(readText(request));
}

/** JSON, or a form, which GitHub and Slack may use to carry JSON in a field named `payload`. */
export function readJsonOrForm(request: HookRequest): unknown {
  const text = readText(request);
  if (mediaTypeOf(request) !== FORM || startsLikeJson(text)) return jsonFrom(text);
  const fields = formFrom(text);
  return typeof fields.payload === 'string' ? jsonFrom(fields.payload) : fields;
}

/** JSON as it is, a form as a map of its fields, text as `{text}`, and an empty body as `{}`. */
export async function readAnyBody(request: HookRequest): Promise<unknown> {
  const type = mediaTypeOf(request);
  if (request.body.length === 0) return {};
  if (type === 'multipart/form-data') return readMultipart(request);
  const text = readText(request);
  // A mistake in the JSON given to `curl -d` should be reported, not delivered as text.
  if (/[/+]json$/.test(type) || (type === FORM && /^\s*\{/.test(text))) return jsonFrom(text);
  if (startsLikeJson(text)) {
    try {
      return parseJson(text);
    } catch (error) {
      // A line of text may begin with a bracket too.
      if (!(error instanceof SyntaxError)) throw error;
      return { text };
    }
  }
  return type === FORM && /^[^\s=]+=/.test(text) ? formFrom(text) : { text };
}

function readText({ headers, body }: HookRequest): string {
  const encoding = headers['content-encoding'];
  if (encoding && !/^(identity|utf-?8)$/i.test(encoding)) throw new HookRefusal(415, 'Send the body uncompressed');
  const charset = /;\s*charset="?(?!utf-?8)([\w-]+)/i.exec(headers['content-type'] ?? '')?.[1];
  try {
    return (charset ? new TextDecoder(charset, { fatal: true }) : UTF8).decode(body);
  } catch {
    throw new UserError('bad-body', `The body is not ${charset ?? 'UTF-8'} text`);
  }
}

function startsLikeJson(text: string): boolean {
  return /^\s*[{[]/.test(text);
}

function jsonFrom(text: string): unknown {
  try {
    return parseJson(text);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new UserError('bad-json', `The body is not valid JSON: ${messageOf(error)}`);
  }
}

function formFrom(text: string): JsonObject {
  limitFields(text, '&');
  return gather(new URLSearchParams(text));
}

/** Of an uploaded file, only its name, type and size are kept. */
async function readMultipart({ headers, body }: HookRequest): Promise<JsonObject> {
  limitFields(body, '\r\n--');
  const message = new Response(body, { headers: { 'content-type': headers['content-type'] ?? '' } });
  const form = await message.formData().catch(() => {
    throw new UserError('bad-body', 'The body is not a valid multipart form');
  });
  return gather(
    Array.from(form, ([name, value]): [string, unknown] => [
      name,
      typeof value === 'string' ? value : { filename: value.name, content_type: value.type, size: value.size },
    ]),
  );
}

function limitFields(body: string | Buffer, separator: string): void {
  for (let at = body.indexOf(separator), count = 1; at !== -1; at = body.indexOf(separator, at + 1)) {
    if (++count > MOST_FORM_FIELDS) throw new HookRefusal(413, `A form may have at most ${MOST_FORM_FIELDS} fields`);
  }
}

/** A name that repeats gets a list. */
function gather(fields: Iterable<[string, unknown]>): JsonObject {
  const byName = new Map<string, unknown[]>();
  for (const [name, value] of fields) obtain(byName, name, () => []).push(value);
  return Object.fromEntries(Array.from(byName, ([name, values]) => [name, values.length > 1 ? values : values[0]]));
}
