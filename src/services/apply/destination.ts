// Keeps an apply from going to another daemon than the one that it is meant for.
import { UserError } from '../../base/errors';
import type { Plan } from '../../plan/plan';
import { renameRefusal } from '../../plan/renames';
import type { Host } from '../host';

/** The daemon would refuse it too, but only after a person had read the plan and agreed to it. */
export function refuseUnaskedRename({ mayRename }: Host, { rename }: Plan): void {
  if (rename && !mayRename) throw renameRefusal(rename);
}

/** A saved plan says which environment it is for. */
export function hostForSavedPlan(host: Host, { patch }: Plan, file: string): Host {
  const { environment } = patch.settings;
  if (host.environment === undefined || host.environment === environment) return { ...host, environment };
  const message = `${file} is a plan for ${environment ?? 'a project without environments'}, not for ${host.environment}`;
  throw new UserError('bad-plan', message, `Make one with "orgloop plan -e ${host.environment} --out FILE".`);
}
