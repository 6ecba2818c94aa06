import type { GogConfig } from '../../generated/source-gog';
import { type EventShape, listOf, mapOf, nullable, oneOf, TEXT } from '../../sdk/meaning/shape';

const ADDRESS = mapOf({ name: TEXT, email: TEXT });
const IDS = { message_id: TEXT, thread_id: nullable(TEXT) };

export function shapesOf({ account, query, fetch_body }: GogConfig): EventShape[] {
  const bodies = fetch_body ? { body_text: nullable(TEXT), body_html: nullable(TEXT) } : undefined;
  return [
    {
      kinds: ['email.received'],
      provenance: { platform: oneOf('gmail'), author: TEXT, author_type: oneOf('external'), url: TEXT },
      payload: mapOf({
        ...IDS,
        subject: TEXT,
        from: ADDRESS,
        to: listOf(ADDRESS),
        cc: listOf(ADDRESS),
        date: TEXT,
        labels: listOf(TEXT),
        snippet: TEXT,
        ...bodies,
      }),
      selection: { account, query, fetch_body },
    },
    {
      kinds: ['email.label_changed'],
      provenance: { platform: oneOf('gmail'), author: oneOf('unknown'), author_type: oneOf('unknown') },
      payload: mapOf({ ...IDS, labels_added: listOf(TEXT), labels_removed: listOf(TEXT) }),
      selection: { account, query },
    },
  ];
}
