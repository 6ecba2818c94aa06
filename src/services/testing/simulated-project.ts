import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { concealSecrets, type VariableValues } from '../../engine/conceal';
import type { Secrets } from '../../engine/secrets';
import {
  revisionOf,
  type SimulatedGraph,
  type SimulationDependencies,
  simulatedGraph,
} from '../../engine/simulation/simulated-graph';
import type { Environment } from '../../sdk/plugin';
import { essentialsOf } from '../../sdk/process/environment';
import type { Host } from '../host';
import type { LocalCompilation } from '../project/compile';
import { offlineContext } from './offline-context';

/**
 * The project's routes with `variables`, ready to run with their scripts and third parties' transforms.
 * Where those are the real variables and not a test's, `real.secrets` is told which to hide.
 */
export async function simulatedProject(
  host: Host,
  project: LocalCompilation,
  variables: Environment,
  real?: { secrets: Secrets; variables: VariableValues },
): Promise<SimulatedGraph> {
  const { graph, literals, place } = project;
  // Made only if a transform writes there. The state folder belongs to the daemon.
  const scratch = join(tmpdir(), `orgloop-${randomUUID()}`);
  const env = { ...essentialsOf(host.env), ...variables };
  const values = new Map(Object.entries({ ...variables, ...literals }));
  const dependencies: SimulationDependencies = {
    lookup: (name) => values.get(name),
    contextFor: (spec) =>
      offlineContext(host, spec, { projectDir: place.dir, dataDir: join(scratch, encodeURIComponent(spec.name)), env }),
    definitionOf({ kind, plugin }) {
      // An agent gate is not run, since it asks which agents are busy on this machine, and in a test none is.
      if (plugin === 'agent-gate') return undefined;
      const builtIn = host.plugins.find(kind, plugin);
      return builtIn ?? (kind === 'transform' ? host.loadThirdParty(kind, plugin, place) : undefined);
    },
  };
  const concealed = real && (await concealSecrets(real.secrets, graph, dependencies, real.variables));
  const simulated = await simulatedGraph(revisionOf(graph), { ...dependencies, secretNames: concealed?.secretNames });
  return { ...simulated, close: () => simulated.close().finally(() => rm(scratch, { recursive: true, force: true })) };
}
