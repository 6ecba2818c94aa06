import type { Emission } from '../../graph/event';

/** A message as the Gmail API gives it. */
export interface Message {
  id: string;
  threadId?: string;
  labelIds?: string[];
  snippet?: string;
  payload?: Part;
}

interface Part {
  mimeType?: string;
  filename?: string;
  headers?: { name: string; value: string }[];
  body?: { data?: string };
  parts?: Part[];
}

export function receivedEvent({ id, threadId, labelIds, snippet, payload = {} }: Message, withBody: boolean): Emission {
  const header = (wanted: string): string =>
    payload.headers?.find(({ name }) => name.toLowerCase() === wanted)?.value ?? '';
  const [from = { name: '', email: '' }] = addressesIn(header('from'));
  return {
    deliveryId: id,
    provenance: {
      platform: 'gmail',
      platform_event: 'email.received',
      author: from.email,
      author_type: 'external',
      url: `https://mail.google.com/mail/u/0/#inbox/${threadId}`,
    },
    payload: {
      message_id: id,
      thread_id: threadId,
      subject: header('subject'),
      from,
      to: addressesIn(header('to')),
      cc: addressesIn(header('cc')),
      date: header('date'),
      labels: labelIds ?? [],
      snippet: snippet ?? '',
      ...(withBody && { body_text: bodyOf(payload, 'text/plain'), body_html: bodyOf(payload, 'text/html') }),
    },
  };
}

export function labelEvents({ id, threadId }: Message, before: string[], after: string[]): Emission[] {
  const labels_added = after.filter((label) => !before.includes(label));
  const labels_removed = before.filter((label) => !after.includes(label));
  if (labels_added.length + labels_removed.length === 0) return [];
  return [
    {
      provenance: {
        platform: 'gmail',
        platform_event: 'email.label_changed',
        author: 'unknown',
        author_type: 'unknown',
      },
      payload: { message_id: id, thread_id: threadId, labels_added, labels_removed },
    },
  ];
}

/** A quoted name may hold commas, and what looks like another address. */
function addressesIn(header: string): { name: string; email: string }[] {
  return (header.match(/(?:"(?:[^"\\]|\\.)*"|[^,])+/g) ?? [])
    .map((entry) => entry.trim())
    .filter(Boolean)
    .map((entry) => {
      const open = entry.endsWith('>') ? entry.lastIndexOf('<') : -1;
      if (open === -1) return { name: '', email: entry };
      const name = entry.slice(0, open).trim();
      return { name: name.replace(/^"(.*)"$/s, '$1').replace(/\\(.)/g, '$1'), email: entry.slice(open + 1, -1) };
    });
}

function bodyOf(part: Part, type: string): string | undefined {
  if (part.filename) return undefined;
  if (part.mimeType === type && part.body?.data) return Buffer.from(part.body.data, 'base64url').toString();
  return part.parts?.map((each) => bodyOf(each, type)).find((body) => body !== undefined);
}

export function samples(): Emission[] {
  const headers = Object.entries({
    From: 'Billing <billing@example.com>',
    To: 'ops@example.org',
    Subject: 'Invoice 1042 is overdue',
    Date: 'Mon, 7 Jan 2030 09:00:00 +0000',
  }).map(([name, value]) => ({ name, value }));
  const message = { id: '19a1f0c2', threadId: '19a1f0c2', labelIds: ['INBOX'], snippet: 'A reminder that' };
  return [receivedEvent({ ...message, payload: { headers } }, false), ...labelEvents(message, ['INBOX'], ['STARRED'])];
}
