// Keeps a run from steering the daemon that started it, for instance by releasing what a guard has held.
import { UserError } from '../base/errors';
import { RUN_VARIABLE } from '../sdk/process/run-marker';
import type { Host } from '../services/host';

/** These read, report, or edit files in the working folder. Any command that is not listed is an operator's. */
const ALLOWED_IN_A_RUN = new Set([
  'add actor',
  'add connector',
  'add logger',
  'add route',
  'add source',
  'add transform',
  'completion',
  'doctor',
  'emit',
  'env',
  'env check',
  'env example',
  'events',
  'events export',
  'events list',
  'events show',
  'history',
  'hook claude-code-stop',
  'hook codex-stop',
  'hook report',
  'inbox drain',
  'inbox status',
  'init',
  'inspect',
  'logs',
  'plan',
  'queue',
  'queue list',
  'routes',
  'show',
  'status',
  'test',
  'validate',
  'version',
  'why',
]);

export function refuseInsideRun(command: string, env: Host['env']): void {
  if (!env[RUN_VARIABLE] || ALLOWED_IN_A_RUN.has(command)) return;
  throw new UserError(
    'inside-run',
    `"orgloop ${command}" is for operators, and this is a run that orgloop started`,
    'Say in your answer what an operator should do.',
  );
}
