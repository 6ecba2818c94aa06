// A daemon belongs to one project and environment. The plan warns, and the daemon refuses, by this one rule.
import { UserError } from '../base/errors';
import type { Graph, GraphPatch } from '../graph/graph';
import type { RiskNote } from '../graph/risk';
import type { DaemonName, Rename } from './plan';

interface Applied {
  serial: number;
  environment?: string;
  graph: Graph;
}

export function nameOfDaemon({ graph, environment }: Applied): DaemonName {
  return { project: graph.settings.name, environment };
}

/**
 * A daemon that has no name yet takes one without being asked, if the apply shows that it is the daemon's own: a
 * project's name if nothing is removed, and an environment if nothing else changes.
 */
export function renameBy(applied: Applied, patch: GraphPatch, revalued: readonly string[]): Rename | undefined {
  const from = nameOfDaemon(applied);
  const to = { project: patch.settings.name, environment: patch.settings.environment };
  const edits = patch.put.length + patch.remove.length + patch.moves.length + revalued.length;
  const isSameProject =
    from.project === undefined ? to.project === undefined || patch.remove.length === 0 : from.project === to.project;
  const mayTakeEnvironment = from.environment === undefined && (applied.serial === 0 || edits === 0);
  const isSameEnvironment = from.environment === to.environment || mayTakeEnvironment;
  return isSameProject && isSameEnvironment ? undefined : { from, to };
}

/** As in `acme (prod)`. */
export function nameText({ project = 'a project without a name', environment }: DaemonName): string {
  return environment === undefined ? project : `${project} (${environment})`;
}

export function renameRisk(rename: Rename): RiskNote {
  const message = `${conflictOf(rename)}. An apply is refused without --rename`;
  return { code: 'other-daemon', message, identity: rename };
}

export function renameRefusal(rename: Rename): UserError {
  return new UserError('other-daemon', `Nothing was applied. ${conflictOf(rename)}`, renameHelp(rename));
}

export function renameHelp({ from, to }: Rename): string {
  return from.environment === undefined && to.environment !== undefined
    ? `If this daemon is to be ${to.environment}, run "orgloop apply -e ${to.environment} --rename". If not, first apply the environment that it is.`
    : 'Check ORGLOOP_URL, ORGLOOP_TOKEN and --environment. If the name is meant to change, run "orgloop apply --rename".';
}

function conflictOf({ from, to }: Rename): string {
  const lacking = from.environment === undefined && to.environment !== undefined ? ', with no environment' : '';
  return `This is ${nameText(to)}, and the daemon belongs to ${nameText(from)}${lacking}`;
}

/** An earlier revision under the daemon's present name, since going back to it gives the daemon to nobody else. */
export function keepingName(earlier: Graph, { settings: { name, environment } }: Graph): Graph {
  return { ...earlier, settings: { ...earlier.settings, name, environment } };
}
