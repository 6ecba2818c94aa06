import { UserError } from '../../base/errors';
import { callDaemon } from '../../control/client';
import { RUN_TOOL_METHODS, RUN_TOOLS_VARIABLES, type RunTools } from '../../graph/run-tools';
import type { Host } from '../host';

/** The tools of the run that this process is part of. It uses nothing but that run's token. */
export function runToolsClient({ env }: Host): RunTools {
  const url = env[RUN_TOOLS_VARIABLES.url];
  const token = env[RUN_TOOLS_VARIABLES.token];
  if (!url || !token) {
    const help = 'The agent of an exec actor with a "preset" starts it by itself, and there is nothing to set up.';
    throw new UserError('outside-run', '"orgloop mcp" works only inside a run', help);
  }
  const methods = RUN_TOOL_METHODS.map((method) => [
    method,
    (argument: object) => callDaemon({ url, token }, method, `/${method}`, argument),
  ]);
  return Object.fromEntries(methods) as RunTools;
}
