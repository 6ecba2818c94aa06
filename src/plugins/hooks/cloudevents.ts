// CloudEvents over HTTP, in its binary, structured and batch modes.
import { unescape as percentDecode } from 'node:querystring';
import { isObject, type JsonObject } from '../../base/json';
import { mediaTypeOf } from '../../sdk/hooks/body';
import { HookRefusal, type HookRequest } from '../../sdk/source';

export interface CloudEvent {
  attributes: JsonObject & { id: string; source: string; type: string };
  data: unknown;
}

const LARGEST_BATCH = 1000;

/** Undefined when the request does not claim to hold any. `body` is the decoded body. */
export function cloudEventsIn(request: HookRequest, body: unknown): CloudEvent[] | undefined {
  const type = mediaTypeOf(request);
  if (type.startsWith('application/cloudevents-batch')) {
    if (!Array.isArray(body)) throw new HookRefusal(400, 'A batch of CloudEvents is a JSON list');
    if (body.length > LARGEST_BATCH) throw new HookRefusal(413, `A batch may hold at most ${LARGEST_BATCH} events`);
    return body.map(structured);
  }
  if (type.startsWith('application/cloudevents')) return [structured(body)];
  if (request.headers['ce-specversion'] === undefined) return undefined;
  const attributes = Object.entries(request.headers)
    .filter(([name]) => name.startsWith('ce-'))
    .map(([name, value]) => [name.slice('ce-'.length), percentDecode(unquote(String(value)))]);
  return [{ attributes: checked(Object.fromEntries(attributes)), data: body }];
}

function structured(event: unknown): CloudEvent {
  const { data, data_base64, ...attributes } = isObject(event) ? event : ({} as JsonObject);
  const content = data ?? (data_base64 === undefined ? {} : { base64: data_base64 });
  return { attributes: checked(attributes), data: typeof content === 'string' ? { text: content } : content };
}

function checked(attributes: JsonObject): CloudEvent['attributes'] {
  const missing = ['specversion', 'id', 'source', 'type'].find(
    (name) => typeof attributes[name] !== 'string' || attributes[name] === '',
  );
  if (missing) throw new HookRefusal(400, `A CloudEvent needs the attribute "${missing}", as text`);
  return attributes as CloudEvent['attributes'];
}

function unquote(value: string): string {
  return value.replace(/^"(.*)"$/, (_all, inner: string) => inner.replace(/\\(.)/g, '$1'));
}
