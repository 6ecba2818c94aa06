// What a command means inside a run that `exec` started.
import { UserError } from '../base/errors';
import { RUN_VARIABLE } from '../sdk/process/run-marker';
import type { Host } from '../services/host';

/** These look at a daemon, or give it an event. */
const ABOUT_THE_DAEMON = new Set([
  'audit',
  'doctor',
  'emit',
  'events',
  'events export',
  'events list',
  'events show',
  'history',
  'inbox drain',
  'inbox status',
  'inspect',
  'logs',
  'queue',
  'queue list',
  'runs',
  'runs list',
  'runs show',
  'show',
  'status',
  'why',
]);

/** These work with the files in the run's own folder, or are the agent's hooks and tools. */
const ABOUT_THE_FOLDER = new Set([
  'add actor',
  'add connector',
  'add logger',
  'add route',
  'add source',
  'add transform',
  'completion',
  'env',
  'environments',
  'env check',
  'env example',
  'hook claude-code-stop',
  'hook codex-stop',
  'hook report',
  'init',
  'mcp',
  'plan',
  'routes',
  'test',
  'validate',
  'version',
]);

/**
 * The host for `command`. Inside a run, any command that is not listed above is refused, so that an agent cannot steer
 * its own daemon, for instance by releasing what a guard has held.
 */
export async function hostFor(command: string, host: Host): Promise<Host> {
  if (!host.env[RUN_VARIABLE] || ABOUT_THE_FOLDER.has(command)) return host;
  if (ABOUT_THE_DAEMON.has(command)) return (await import('../services/daemon/elsewhere')).withProjectOfRun(host);
  throw new UserError(
    'inside-run',
    `"orgloop ${command}" is for operators, and this is a run that orgloop started`,
    'Say in your answer what an operator should do.',
  );
}
