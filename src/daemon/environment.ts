// Keeps a daemon to its own environment. For an apply, `plan/renames.ts` has the rule.
import { UserError } from '../base/errors';
import { envFileOf } from '../control/environment';
import type { Graph } from '../graph/graph';
import type { Runtime } from './runtime';

/** With one wrong token, a pause or a rollback that is meant for staging would act on production. */
export function refuseOtherEnvironment({ topology }: Runtime, meant: string | undefined): void {
  const own = topology?.revision.graph.settings.environment;
  if (meant === undefined || own === undefined || meant === own) return;
  const message = `Nothing was changed. This command is for ${meant}, and the daemon belongs to ${own}`;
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
