// What a plan can tell of variables without seeing their values: which have changed, and which the daemon lacks.
import { distinct } from '../../base/collections';
import type { Diagnostic } from '../../base/diagnostic';
import type { AppliedState, ControlApi, Fingerprints, VisibleVariables } from '../../control/api';
import { envFileOf, isEnvFile, Variables } from '../../control/environment';

import type { Graph } from '../../graph/graph';
import type { VariableSource } from '../../graph/specs';
import { variableSources } from '../../graph/variable-sources';
import { allVariableUses, variableUses } from '../../graph/variable-uses';
import { sameValue } from '../../plan/equal';
import { masked } from '../../plan/fields';
import { remoteEndpoint } from '../daemon/connect';
import type { Host } from '../host';
import { findPlace } from '../project/place';

/** Without a daemon, the values are those that one started from here would have. */
export async function reviewVariables(
  host: Host,
  desired: Graph,
  state: AppliedState | undefined,
  api: ControlApi | undefined,
): Promise<{ changed: Fingerprints; warnings: Diagnostic[] }> {
  const changed: Fingerprints = {};
  const warnings: Diagnostic[] = [];
  const uses = variableUses(desired);
  const relocated = state ? withAnotherSource(state.graph, desired) : [];
  if (uses.size + relocated.length === 0) return { changed, warnings };

  const place = findPlace(host);
  const key = remoteEndpoint(host) ? undefined : place.state.readFingerprintKey();
  const local = new Variables(host.env, place).visible(uses.keys(), key ?? '');
  const visible = api
    ? await api.variables({ names: [...uses.keys()], environment: desired.settings.environment ?? null })
    : local;
  const applied = state && (api || key) ? variableUses(state.graph) : undefined;

  for (const name of relocated) changed[name] = visible[name]?.fingerprint ?? '';
  for (const [name, places] of uses) {
    const required = places.some(({ optional }) => !optional);
    const address = places.find((use) => use.address !== 'settings')?.address;
    const here = local[name];
    const there = visible[name];
    if (applied?.has(name) && (there || !required) && there?.fingerprint !== state?.variables[name]) {
      changed[name] = there?.fingerprint ?? '';
    }
    const unseen = here && (!there || (key !== undefined && here.fingerprint !== there.fingerprint));
    if (unseen) warnings.push({ ...unseenValue(name, here, there), severity: 'warning', address });
    else if (required && !there) {
      const help = `An apply is refused until it is. Put it in ${envFileOf(desired.settings.environment)}.`;
      warnings.push({ severity: 'warning', code: 'missing-variable', summary: `${name} is not set`, help, address });
    }
  }
  return { changed, warnings };
}

/** The variables in use whose value will come from another file or command, or no longer from one, and so may differ. */
function withAnotherSource(applied: Graph, desired: Graph): string[] {
  const before = variableSources(applied);
  const after = variableSources(desired);
  const originOf = (source: VariableSource | undefined): unknown => masked([source?.file, source?.command]);
  const names = distinct([...before.keys(), ...after.keys()]).filter(
    (name) => !sameValue(originOf(before.get(name)), originOf(after.get(name))),
  );
  if (names.length === 0) return [];
  const uses = [applied, desired].map(allVariableUses);
  return names.filter((name) => uses.every((each) => each.has(name)));
}

function unseenValue(
  name: string,
  here: VisibleVariables[string],
  there: VisibleVariables[string] | undefined,
): Pick<Diagnostic, 'code' | 'summary' | 'help'> {
  const where = isEnvFile(here.from) ? `this ${here.from}` : 'this shell';
  return {
    code: 'unseen-variable',
    summary: `${name} has a value in ${where} that the daemon cannot see`,
    help:
      there?.from === 'environment'
        ? 'It keeps the one from the environment that it started in, until it is restarted.'
        : "Put it in the daemon's .env, or restart the daemon with it set.",
  };
}
