import { isObject } from '../../base/json';
import type { AgentCtlConfig } from '../../generated/source-agent-ctl';
import type { PluginContext } from '../../sdk/plugin';
import { withAppliedProgram } from '../../sdk/process/applied-program';
import { probeCommand, readJsonFrom } from '../../sdk/process/outside-tool';
import { configuredProgram } from '../../sdk/process/paths';
import { findProgram } from '../../sdk/process/run';
import type { Source } from '../../sdk/source';
import { eventsBetween, hasEnded, type Listed } from './changes';

export function createSource(config: AgentCtlConfig, context: PluginContext): Source {
  const { projectDir, env, clock } = context;
  const program = (): string => {
    const path = configuredProgram(config.binary_path ?? '~/personal/agent-ctl/agent-ctl', context);
    return config.binary_path ? path : (findProgram(path, env()) ?? 'agent-ctl');
  };
  return {
    // A call that fails throws and leaves the cursor, so that no session seems to have vanished.
    async poll(cursor, signal) {
      const sessions = await withAppliedProgram(context, [program(), 'list', '--json'], projectDir, (command, args) =>
        readJsonFrom({ command, args, timeoutMs: config.timeout, cwd: projectDir, env: env(), signal }),
      );
      if (!Array.isArray(sessions) || !sessions.every(isListed)) {
        throw new Error(`${program()} did not print a list of sessions, each with an id and a status`);
      }
      // Sessions that ended before the first poll are history, and wake nobody.
      const before = (cursor as Listed[] | undefined) ?? sessions.filter(hasEnded);
      return {
        events: eventsBetween(before, sessions, clock.now()),
        cursor: sessions.map((session) => (hasEnded(session) ? { id: session.id, status: session.status } : session)),
      };
    },
    probe: async () => [await probeCommand(context, [program()], env(), projectDir)],
  };
}

function isListed(value: unknown): value is Listed {
  return isObject(value) && typeof value.id === 'string' && typeof value.status === 'string';
}
