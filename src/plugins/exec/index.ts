import { type ExecConfig, schema } from '../../generated/actor-exec';
import { type ActorDefinition, defineActor } from '../../sdk/actor';
import type { Problem } from '../../sdk/schema';
import { risks } from './risks';

export const exec = defineActor<ExecConfig>({
  name: 'exec',
  schema,
  agent: true,
  holdsOnError: true,
  timeout: '30m',
  reportsStop: true,
  silencesHooks: true,
  check,
  complete,
  costs,
  risks,
  load: () => import('./actor').then(({ createActor }) => createActor),
});

function complete(config: ExecConfig): ExecConfig {
  if (config.preset) return { access: 'read', ...config };
  return config.workspace ? config : { cwd: '.', ...config };
}

function costs({ preset, prices }: ExecConfig): ReturnType<NonNullable<ActorDefinition['costs']>> {
  if (!preset)
    return { message: 'Only a preset reports what a run costs', help: 'Set a "preset", or use wake.budget.' };
  if (preset === 'codex' && !prices)
    return { message: 'Codex reports tokens and no cost', help: 'Give its model\'s "prices" in the config.' };
  return preset === 'claude' ? 'bounded' : 'reported';
}

function check(config: ExecConfig): Problem[] {
  const { command, preset, args, stdin, cwd, workspace } = config;
  const problems: Problem[] = [];
  if (!command && !preset) {
    problems.push({ path: [], message: '"command" or "preset" is required', help: 'Add command: [./work.sh].' });
  }
  if (preset && stdin === 'json') {
    problems.push({ path: ['stdin'], message: 'A preset runs a model, which must get the fenced message' });
  }
  for (const key of ['access', 'prices', 'resume'] as const) {
    if (preset || config[key] === undefined) continue;
    problems.push({ path: [key], message: `"${key}" needs a "preset"`, help: 'Remove it, or add preset: claude.' });
  }
  if (config.resume !== undefined && !workspace) {
    problems.push({ path: ['resume'], message: 'Only a run in a "workspace" has a session to resume' });
  }
  if (workspace && cwd !== undefined) {
    problems.push({ path: ['cwd'], message: 'A run works in its "workspace", so "cwd" cannot be given too' });
  }
  for (const key of ['repo', 'base'] as const) {
    if (!workspace?.[key]?.includes('{{')) continue;
    problems.push({ path: ['workspace', key], message: 'Of a workspace, an event may choose only the "branch"' });
  }
  for (const [key, words = []] of Object.entries({ command, args, 'workspace.setup': workspace?.setup })) {
    const index = words.findIndex((word) => /\{\{\s*(event|payload|provenance)[.[]/.test(String(word)));
    const help = 'The program reads it from its standard input, as JSON if you set stdin: json.';
    const path = [...key.split('.'), index];
    if (index !== -1) problems.push({ path, message: 'An event cannot be written into a command', help });
  }
  return problems;
}
