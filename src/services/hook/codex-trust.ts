// Codex skips a hook that the user has not trusted, and says nothing. Only Codex can tell which those are.
import { readPath } from '../../base/dot-path';
import { isObject, type JsonObject } from '../../base/json';
import { recordOf } from '../../sdk/agents/tool-calls';
import { runProgram } from '../../sdk/process/run';
import type { Host } from '../host';

const LIST_HOOKS = [
  { id: 1, method: 'initialize', params: { clientInfo: { name: 'orgloop', version: '1' } } },
  { id: 2, method: 'hooks/list', params: {} },
];

/** The hooks that Codex would skip in `cwd`. None if it is not installed, or does not answer. */
export async function hooksSkippedByCodex({ env }: Host, cwd: string): Promise<JsonObject[]> {
  const answered = new AbortController();
  let hooks: unknown;
  await runProgram({
    command: 'codex',
    args: ['app-server'],
    cwd,
    env,
    input: LIST_HOOKS.map((request) => `${JSON.stringify(request)}\n`).join(''),
    // It exits as soon as its input ends, whether or not it has answered.
    keepInputOpen: true,
    signal: answered.signal,
    timeoutMs: 5000,
    onLine(line) {
      const reply = recordOf(line);
      if (reply?.id !== 2) return;
      hooks = readPath(reply, ['result', 'data', '0', 'hooks']);
      answered.abort();
    },
  });
  const isSkipped = ({ enabled, trustStatus }: JsonObject): boolean =>
    enabled === false || trustStatus === 'untrusted' || trustStatus === 'modified';
  return [hooks].flat().filter(isObject).filter(isSkipped);
}
