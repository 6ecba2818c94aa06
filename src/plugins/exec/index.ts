import { type ExecConfig, schema } from '../../generated/actor-exec';
import { defineActor } from '../../sdk/actor';
import type { Problem } from '../../sdk/schema';
import { risks } from './risks';

export const exec = defineActor<ExecConfig>({
  name: 'exec',
  schema,
  agent: true,
  holdsOnError: true,
  timeout: '30m',
  reportsStop: true,
  check,
  risks,
  load: () => import('./actor').then(({ createActor }) => createActor),
});

function check({ command, preset, args, stdin }: ExecConfig): Problem[] {
  const problems: Problem[] = [];
  if (!command && !preset) {
    problems.push({ path: [], message: '"command" or "preset" is required', help: 'Add command: [./work.sh].' });
  }
  if (preset && stdin === 'json') {
    problems.push({ path: ['stdin'], message: 'A preset runs a model, which must get the fenced message' });
  }
  for (const [key, words = []] of Object.entries({ command, args })) {
    const index = words.findIndex((word) => /\{\{\s*(event|payload|provenance)\./.test(String(word)));
    const help = 'The program reads it from its standard input, as JSON if you set stdin: json.';
    if (index !== -1) problems.push({ path: [key, index], message: 'An event cannot be written into a command', help });
  }
  return problems;
}
