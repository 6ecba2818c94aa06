import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Diagnostic } from '../../base/diagnostic';
import { pathFrom } from '../../compiler/files/files';
import { KINDS, type Kind } from '../../graph/address';
import { type Cycle, findCycles } from '../../graph/cycles';
import { allNodes } from '../../graph/graph';
import { variableUses } from '../../graph/variable-uses';
import type { Host } from '../host';
import { errorsIn, examineHere, type LocalCompilation, withPoliciesChecked } from './compile';
import { routeWarnings } from './route-warnings';

export interface Validation {
  errors: number;
  diagnostics: Diagnostic[];
  files: string[];
  counts: Record<Kind, number>;
  cycles: Cycle[];
  /** Variables with no value here and no default, each with a file that uses it. */
  unset: { name: string; file: string }[];
  /** The project's folder as CI names it: from the root of the checkout. */
  folder: string;
}

export async function validateProject(host: Host): Promise<Validation> {
  const compiled = await examineHere(host);
  const compilation = await withPoliciesChecked(host, compiled);
  const diagnostics = [
    ...compilation.diagnostics,
    ...(errorsIn(compiled) > 0 ? [] : await routeWarnings(host, compiled)),
  ];
  const { graph, files, place, repository } = compilation;
  const errors = errorsIn(compilation);
  const counts = Object.fromEntries(KINDS.map((kind) => [kind, 0])) as Validation['counts'];
  for (const { kind } of allNodes(graph)) counts[kind]++;
  const dir = realpathSync(place.dir);
  return {
    ...{ errors, diagnostics, files, counts },
    cycles: errors > 0 ? [] : findCycles(graph, host.plugins),
    unset: errors > 0 ? [] : await unsetVariables(host, compilation),
    folder: pathFrom(resolve(dir, repository), dir),
  };
}

async function unsetVariables({ env }: Host, { graph, place, fileOf }: LocalCompilation): Promise<Validation['unset']> {
  const uses = variableUses(graph);
  if (uses.size === 0) return [];
  const { Variables } = await import('../../control/environment');
  const { lookup } = new Variables(env, place);
  return [...uses].flatMap(([name, places]) => {
    const needed = places.find(({ optional }) => !optional);
    return needed && lookup(name) === undefined ? { name, file: fileOf(needed.address) ?? place.manifest } : [];
  });
}
