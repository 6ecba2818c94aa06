import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { distinct } from '../../base/collections';
import { type Diagnostic, mergeDiagnostics } from '../../base/diagnostic';
import { type InEnvironments, mergeFound } from '../../base/environments';
import { pathFrom } from '../../compiler/files/files';
import { type Address, KINDS, type Kind, kindOf } from '../../graph/address';
import { type Cycle, findCycles } from '../../graph/cycles';
import { variableUses } from '../../graph/variable-uses';
import type { Host } from '../host';
import { errorsIn, examineHere, type LocalCompilation, withPoliciesChecked } from './compile';
import { inEachEnvironment } from './environments';
import { routeWarnings } from './route-warnings';

export interface Validation {
  errors: number;
  diagnostics: Diagnostic[];
  files: string[];
  /** The environments that were checked. Absent if the project declares none. */
  environments?: string[];
  /** The nodes that are enabled in any of them. */
  counts: Record<Kind, number>;
  cycles: Cycle[];
  /** Variables with no value here and no default, each with a file that uses it. */
  unset: ({ name: string; file: string } & InEnvironments)[];
  /** The project's folder as CI names it: from the root of the checkout. */
  folder: string;
}

type Findings = Omit<Validation, 'errors' | 'counts' | 'environments'> & { nodes: Address[] };

export async function validateProject(host: Host): Promise<Validation> {
  const found = await inEachEnvironment(host, validateEnvironment);
  const diagnostics = mergeDiagnostics(found.map((each) => ({ ...each, result: each.result.diagnostics })));
  const counts = Object.fromEntries(KINDS.map((kind) => [kind, 0])) as Validation['counts'];
  for (const address of distinct(found.flatMap(({ result }) => result.nodes))) counts[kindOf(address)]++;
  const environments = found.flatMap(({ environment }) => environment ?? []);
  return {
    errors: errorsIn({ diagnostics }),
    diagnostics,
    files: distinct(found.flatMap(({ result }) => result.files)),
    environments: environments.length > 0 ? environments : undefined,
    counts,
    cycles: mergeFound(
      found,
      ({ cycles }) => cycles,
      (cycle) => JSON.stringify(cycle),
    ),
    unset: mergeFound(
      found,
      ({ unset }) => unset,
      ({ name }) => name,
    ),
    folder: found[0].result.folder,
  };
}

async function validateEnvironment(host: Host): Promise<Findings> {
  const compiled = await examineHere(host);
  const compilation = await withPoliciesChecked(host, compiled);
  const diagnostics = [
    ...compilation.diagnostics,
    ...(errorsIn(compiled) > 0 ? [] : await routeWarnings(host, compiled)),
  ];
  const { graph, files, place, repository } = compilation;
  const errors = errorsIn(compilation);
  const dir = realpathSync(place.dir);
  return {
    diagnostics,
    files,
    nodes: Object.keys(graph.nodes) as Address[],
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
