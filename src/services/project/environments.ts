// Which environments a command is about. Only the manifest is read, so that a mistake elsewhere never hides a daemon.

import { join } from 'node:path';
import { type Diagnostic, InvalidProject, mergeDiagnostics } from '../../base/diagnostic';
import { checkEnvironmentName, type Found } from '../../base/environments';
import { UserError } from '../../base/errors';
import { readTextIfPresent } from '../../base/files';
import { isObject } from '../../base/json';
import { LIMITS } from '../../base/limits';
import { didYouMean } from '../../base/suggest';
import { Variables } from '../../control/environment';
import { StateFolder } from '../../control/state-folder';
import type { Host } from '../host';
import { findPlace, type Place } from './place';

/** For a command that reaches a daemon or its state. Throws unless it is plain which environment is meant. */
export function findEnvironment(host: Host): Place {
  const place = findPlace(host);
  if (host.stateDir !== undefined) return place;
  const declared = readEnvironments(place);
  const root = new StateFolder(place.state.root);
  if (host.environment !== undefined) {
    // An environment that has been taken out of the manifest must still be looked at and stopped.
    const hasState = root.environments().includes(host.environment) || root.readEnvironment() === host.environment;
    if (declared && !hasState) refuseUndeclared(host.environment, declared);
    return place;
  }
  const choices = declared ?? root.environments();
  if (choices.length === 0 || (declared && reachesDaemonFromBefore(host, place))) return place;
  const owner = declared ? undefined : root.readEnvironment();
  throw noEnvironment(owner === undefined ? choices : [owner, ...choices]);
}

/** A daemon that ran before the project had environments goes by no name until one has been applied to it. */
function reachesDaemonFromBefore({ env }: Host, place: Place): boolean {
  const isRunning = place.environment === undefined && place.state.readDaemon() !== undefined;
  return isRunning && !new Variables(env, place).lookup('ORGLOOP_URL');
}

/** A host for each environment that a command covers: the one that is named, or else all that are declared. */
export function eachEnvironment(host: Host): [Host, ...Host[]] {
  const declared = host.environment === undefined ? (readEnvironments(findPlace(host)) ?? []) : [];
  const [first = host, ...others] = declared.map((environment) => ({ ...host, environment }));
  return [first, ...others];
}

/** Runs `work` for each of those. If the project is invalid in some, the error has the mistakes of them all. */
export async function inEachEnvironment<Result>(
  host: Host,
  work: (host: Host) => Promise<Result>,
): Promise<[Found<Result>, ...Found<Result>[]]> {
  const results: Found<Result>[] = [];
  const mistakes: Found<readonly Diagnostic[]>[] = [];
  const hosts = eachEnvironment(host);
  for (const each of hosts) {
    const { environment } = each;
    try {
      results.push({ environment, result: await work(each) });
      mistakes.push({ environment, result: [] });
    } catch (error) {
      if (error instanceof InvalidProject) mistakes.push({ environment, result: error.diagnostics });
      else if (hosts.length === 1 || !(error instanceof UserError)) throw error;
      else throw new UserError(error.code, `In ${environment}: ${error.message}`, error.help);
    }
  }
  if (results.length < hosts.length) throw new InvalidProject(mergeDiagnostics(mistakes));
  return results as [Found<Result>, ...Found<Result>[]];
}

export function refuseUndeclared(name: string, declared: readonly string[]): void {
  if (declared.includes(name)) return;
  const help =
    declared.length === 0
      ? 'It declares none. Leave out --environment, and unset ORGLOOP_ENVIRONMENT.'
      : (didYouMean(name, declared) ?? `It has ${declared.join(', ')}.`);
  throw new UserError('unknown-environment', `The project has no environment named "${name}"`, help);
}

export function noEnvironment(choices: readonly string[]): UserError {
  const help = `Add ${choices.map((name) => `-e ${name}`).join(' or ')}, or set ORGLOOP_ENVIRONMENT.`;
  return new UserError('no-environment', 'Which environment? This command works on one', help);
}

/** Undefined if there is no manifest, or it cannot be read. The compiler reports what is wrong with it. */
function readEnvironments({ dir, manifest }: Place): string[] | undefined {
  if (manifest === undefined) return undefined;
  try {
    const text = readTextIfPresent(join(dir, manifest), LIMITS.yamlFileBytes) ?? '';
    if (!text.includes('environments')) return [];
    // Not an import, so that a project without environments does not load the parser for this.
    const { readDocuments } = require('../../compiler/yaml/values') as typeof import('../../compiler/yaml/values');
    const maps = readDocuments(text).map((document) => (isObject(document) ? document.environments : undefined));
    return Object.keys(maps.find(isObject) ?? {}).map(checkEnvironmentName);
  } catch {
    return undefined;
  }
}
