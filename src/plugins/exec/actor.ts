import { stringifyJson } from '../../base/json';
import { parseSize } from '../../base/units';
import type { ExecConfig } from '../../generated/actor-exec';
import { CAUSE } from '../../graph/event';
import type { Actor, Wake } from '../../sdk/actor';
import { buildMessage } from '../../sdk/agents/message';
import type { Environment, PluginContext } from '../../sdk/plugin';
import { withAppliedProgram } from '../../sdk/process/applied-program';
import { essentialsOf } from '../../sdk/process/environment';
import { probeCommand } from '../../sdk/process/outside-tool';
import { configuredPath } from '../../sdk/process/paths';
import { runProgram } from '../../sdk/process/run';
import { RUN_VARIABLE } from '../../sdk/process/run-marker';
import { Markers } from './markers';
import { PRESETS } from './presets';
import { reportRun } from './report';

export function createActor(config: ExecConfig, context: PluginContext): Actor {
  const preset = config.preset && PRESETS[config.preset];
  const [command = '', ...leading] = (config.command ?? [config.preset]).map(String);
  const extra = config.args.map(String);
  const args = [...leading, ...(preset ? preset.args(extra) : extra)];
  const cwd = configuredPath(config.cwd, context);
  const environment = (): Environment => ({
    ...essentialsOf(context.env()),
    ...Object.fromEntries(Object.entries(config.env).map(([name, value]) => [name, String(value)])),
  });
  const markers = new Markers(context);

  return {
    async deliver(wake, { signal }) {
      const startedAt = context.clock.now();
      const result = await markers.during((marker) =>
        withAppliedProgram(context, [command, ...args], cwd, (file, words) =>
          runProgram({
            command: file,
            args: words,
            cwd,
            signal,
            env: { ...environment(), [CAUSE.variable]: wake.id, [RUN_VARIABLE]: marker, ORGLOOP_ROUTE: wake.route },
            // As bytes, it waits for the end of the run outside the heap.
            input: Buffer.from(config.stdin === 'json' ? jsonInput(wake) : buildMessage(wake)),
            maxOutputBytes: preset ? undefined : parseSize(config.max_output),
            overflow: 'tail',
            // The next daemon runs the wake again, and two agents must not work in one folder.
            tied: true,
          }),
        ),
      );

      const timedOut = result.ending === 'aborted' && (signal.reason as Error | undefined)?.name === 'TimeoutError';
      if (result.ending !== 'exited' && !timedOut) return { status: 'retry', reason: `${command} ${result.summary}` };
      return reportRun({ wake, result, command, cwd, timedOut, startedAt }, config, context);
    },
    probe: async () => [await probeCommand(context, [command, ...args], environment(), cwd)],
    close: () => markers.close(),
  };
}

function jsonInput({ event, events, prompt }: Wake): string {
  return `${stringifyJson({ event, events, launch_prompt: prompt })}\n`;
}
