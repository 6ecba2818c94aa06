// Turns a request's bytes into a payload.
import { messageOf, UserError } from '../../base/errors';
import { checkJsonLimits, parseJson } from '../../base/json';
import { HookRefusal, type HookRequest } from '../source';
import { charsetIn, decodeText } from './charset';
import { readForm, readMultipart } from './form';

const FORM = 'application/x-www-form-urlencoded';
const LINES = /^application\/(?:x-)?(?:ndjson|jsonl(?:ines)?)\s*(?:;|$)/i;
const MOST_LINES = 10_000;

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
  const fields = readForm(request);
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
  return type === FORM && /^[^\s=]+=/.test(text) ? readForm(request) : { text };
}

/** Whether the content type says that each line of the body is a JSON value. */
export function isLines({ headers }: HookRequest): boolean {
  return LINES.test(headers['content-type'] ?? '');
}

/** The value on each line that is not blank. One bad line refuses all, so that the sender can send them again. */
export function readLines(request: HookRequest): unknown[] {
  const text = readText(request);
  checkJsonLimits(text);
  const values: unknown[] = [];
  for (const { 0: line, index } of text.matchAll(/[^ \t\r\n][^\r\n]*/g)) {
    if (values.length === MOST_LINES) throw new HookRefusal(413, `A body may hold at most ${MOST_LINES} events`);
    values.push(jsonFrom(line, () => `Line ${lineAt(text, index)}`));
  }
  return values;
}

function lineAt(text: string, offset: number): number {
  let line = 1;
  for (let at = text.indexOf('\n'); at !== -1 && at < offset; at = text.indexOf('\n', at + 1)) line++;
  return line;
}

function readText({ headers, body }: HookRequest): string {
  return decodeText(body, charsetIn(headers['content-type']));
}

function startsLikeJson(text: string): boolean {
  return /^\s*[{[]/.test(text);
}

function jsonFrom(text: string, subject = () => 'The body'): unknown {
  try {
    return parseJson(text);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const advice = /^\{.*\}\r?\n\{/.test(text) ? 'for one event a line, send it as application/x-ndjson' : undefined;
    throw new UserError('bad-json', `${subject()} is not valid JSON: ${advice ?? messageOf(error)}`);
  }
}
