import { sleep } from '../../base/clock';
import { UserError } from '../../base/errors';
import { oneLine } from '../../base/text';
import type { DockerConfig } from '../../generated/actor-docker';
import type { Actor, Delivery, Wake } from '../../sdk/actor';
import type { PluginContext } from '../../sdk/plugin';
import { probeProgram } from '../../sdk/process/outside-tool';
import { configuredPath } from '../../sdk/process/paths';
import { runProgram } from '../../sdk/process/run';
import { commandFor, delayMsOf } from './command';

export function createActor(config: DockerConfig, context: PluginContext): Actor {
  const { clock, projectDir } = context;

  async function run(wake: Wake, signal: AbortSignal): Promise<Delivery> {
    const [command = '', ...args] = commandFor(wake, config, (path) => configuredPath(path, context));
    const delayMs = delayMsOf(wake);
    if (delayMs > 0) await sleep(clock, delayMs, signal);
    const { ok, summary, stdout, stderr } = await runProgram({
      command,
      args,
      signal,
      clock,
      cwd: projectDir,
      env: context.env(),
      timeoutMs: config.timeout,
      maxOutputBytes: 16 * 1024,
      overflow: 'tail',
    });
    const output = (stdout + stderr).trim();
    if (ok) return { status: 'delivered', output };
    // The other three commands succeed when there is nothing to do, and a wake may come twice.
    if (args[0] === 'create' && /already exist/.test(stderr)) {
      return { status: 'delivered', reason: 'The cluster was already there', output };
    }
    return {
      status: 'retry',
      reason: `${command} ${args[0]} ${summary}${stderr.trim() && `: ${oneLine(stderr)}`}`,
      output,
    };
  }

  return {
    deliver: (wake, { signal }) =>
      run(wake, signal).catch((error: unknown) => {
        if (error instanceof UserError) return { status: 'rejected', reason: error.message };
        throw error;
      }),
    async probe() {
      const find = (program: string) => probeProgram(program, context.env(), projectDir);
      const usesClusters = config.cluster_name !== 'kind' || config.config_path !== undefined;
      return usesClusters ? [find('docker'), find('kind')] : [find('docker')];
    },
  };
}
