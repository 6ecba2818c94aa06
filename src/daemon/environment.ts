// Keeps a daemon to its own environment. For an apply, `plan/renames.ts` has the rule.
import { noEnvironmentYet } from '../base/environments';
import { UserError } from '../base/errors';
import { METHOD_ROLES, type Method } from '../control/api';
import { envFileOf } from '../control/environment';
import type { Graph } from '../graph/graph';
import type { Runtime } from './runtime';

/** What a plan and `status` ask. Both name the daemon that answered, and a plan may be for a rename. */
const OPEN_TO_OTHERS: readonly Method[] = [
  'state',
  'status',
  'variables',
  'sameLiterals',
  'rollbackHolds',
  'backlog',
  'queue',
];

/** With one wrong token, a command that is meant for staging would act on production, or show its events. */
export function refuseOtherEnvironment(
  { topology, startedAs }: Runtime,
  meant: string | undefined,
  method: Method,
): void {
  if (meant === undefined || OPEN_TO_OTHERS.includes(method)) return;
  const own = topology?.revision.graph.settings.environment ?? startedAs;
  if (own === undefined && topology && METHOD_ROLES[method] !== 'read') throw noEnvironmentYet(meant);
  if (own === undefined || own === meant) return;
  const message = `Nothing was done. This command is for ${meant}, and the daemon belongs to ${own}`;
  throw new UserError('other-daemon', message, 'Check ORGLOOP_URL, ORGLOOP_TOKEN and --environment.');
}

/** With ORGLOOP_STORE in `.env`, staging's daemon would join production's cluster and take its work. */
export function refuseOtherStore({ startedAs, folder }: Runtime, { settings: { environment } }: Graph): void {
  if (startedAs === undefined || environment === undefined || environment === startedAs) return;
  // The environment has been renamed, or is about to be.
  if (environment === folder.readEnvironment()) return;
  const help = `Give each environment a database of its own, with ORGLOOP_STORE in ${envFileOf(startedAs)}.`;
  throw new UserError('other-daemon', `This daemon is for ${startedAs}, and its store belongs to ${environment}`, help);
}
