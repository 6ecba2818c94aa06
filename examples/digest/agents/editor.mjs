// Stands in for an agent. It gets every event since the last digest, and lists them by kind.
import { appendFile } from 'node:fs/promises';
import { json } from 'node:stream/consumers';

const { events } = await json(process.stdin);
const byKind = new Map();
for (const { provenance, payload } of events) {
  const kind = provenance.platform_event;
  byKind.set(kind, [...(byKind.get(kind) ?? []), `  ${JSON.stringify(payload.text)}`]);
}
const sections = [...byKind].map(([kind, lines]) => `${kind}\n${lines.join('\n')}\n`);
await appendFile('digest.txt', `Feedback received: ${events.length}\n${sections.join('')}\n`);
