// Stands in for an agent. What it prints reaches the worker as `payload.summary`.
import { readFile, rename } from 'node:fs/promises';
import { json } from 'node:stream/consumers';

const { event } = await json(process.stdin);
const path = `work/${event.trace_id}.md`;
const draft = await readFile(path, 'utf8');
const missing = ['Changes', 'Upgrading'].find((section) => !draft.includes(`\n## ${section}\n`));

if (missing) process.exitCode = 3;
else await rename(path, 'work/accepted.md');
console.log(missing ?? 'Accepted');
