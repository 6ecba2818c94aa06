// The values that one revision runs with.
import { Variables } from '../../control/environment';
import type { Graph } from '../../graph/graph';
import type { Literals } from '../../graph/literals';
import { variableSources } from '../../graph/variable-sources';
import { sameValue } from '../../plan/equal';
import type { Runtime } from '../runtime';
import type { RevisionValues } from '../topology';
import { readVariables } from './read';

/**
 * Reads `.env` and every entry under `variables`. With `keepOld`, an entry that fails has the value that it runs with,
 * if it is unchanged: a node that follows another's apply must not stop working for that.
 */
export async function readValues(
  runtime: Runtime,
  graph: Graph,
  literals: Literals,
  { keepOld = false } = {},
): Promise<RevisionValues> {
  const variables = new Variables(runtime.env, { dir: runtime.projectDir, environment: graph.settings.environment });
  const sources = variableSources(graph);
  const { values, errors } = await readVariables(sources, { runtime, variables, literals });
  const running = keepOld ? runtime.topology : undefined;
  for (const name of errors.keys()) {
    if (running && sameValue(variableSources(running.revision.graph).get(name), sources.get(name)))
      values.set(name, running.values.lookup(name) as string);
  }
  return { values: variables.with(values), reading: { literals, errors } };
}
