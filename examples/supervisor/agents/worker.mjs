// Stands in for an agent. It starts a draft, or adds the one section that the supervisor asked for.
import { appendFile, mkdir } from 'node:fs/promises';
import { json } from 'node:stream/consumers';

const { event } = await json(process.stdin);
const isReview = event.source === 'system';
const text = isReview ? `\n## ${event.payload.summary}\n\nWritten on request.\n` : `# ${event.payload.title}\n`;

// Every event that follows from one task has the same trace.
await mkdir('work', { recursive: true });
await appendFile(`work/${event.trace_id}.md`, text);
console.log(isReview ? `Added ${event.payload.summary}` : 'Wrote a first draft');
