// The manifest's `environments` and `inputs`. The project is compiled for one environment at a time.
import { isObject, type JsonObject } from '../base/json';
import { FILLED_MAPS, type Unit } from './load';
import { Inputs, type InputValues } from './modules/inputs';
import { type Report, type Site, within } from './report';

export interface DeclaredEnvironment {
  name: string;
  description?: string;
}

export interface Selection {
  /** In the order in which they are declared. */
  environments: DeclaredEnvironment[];
  /** The one that is compiled. Absent if the project declares none. */
  environment?: string;
  /** Absent if the project has neither inputs nor environments. */
  inputs?: InputValues;
  /** The inputs have mistakes, so nothing that uses one can be checked. */
  failed: boolean;
}

/** Picks `wanted` if the project declares it, and else its first environment. Fills the inputs into the manifest. */
export function selectEnvironment(report: Report, project: Unit, wanted: string | undefined): Selection {
  const declared = readEnvironments(report, project);
  const environments = declared.map(({ name, description }) => ({ name, description }));
  const selected = declared.find(({ name }) => name === wanted) ?? declared[0];
  const site = selected?.site ?? project.heads.find(({ value }) => value.inputs)?.site;
  if (!site) return { environments, failed: false };

  const inputs = new Inputs(report, project, 'project');
  const values = inputs.accept({ site, shared: selected?.inputs ?? {} });
  for (const head of project.heads) {
    for (const key of FILLED_MAPS) {
      if (head.value[key]) head.value[key] = values && inputs.fill(within(head.site, key), head.value[key], values);
    }
  }
  return { environments, environment: selected?.name, inputs: values && { declared: inputs, values }, failed: !values };
}

function readEnvironments(
  report: Report,
  { heads }: Unit,
): (DeclaredEnvironment & { inputs?: JsonObject; site: Site })[] {
  const [first, ...others] = heads.filter(({ value }) => isObject(value.environments));
  for (const { site } of others) {
    const message = '"environments" is given twice';
    report.add(site, { path: ['environments'], onKey: true, code: 'duplicate-key', message });
  }
  if (!first) return [];
  return Object.entries(first.value.environments as Record<string, JsonObject | null>).map(([name, written]) => ({
    name,
    description: written?.description as string | undefined,
    inputs: written?.inputs as JsonObject | undefined,
    site: within(first.site, 'environments', name),
  }));
}
