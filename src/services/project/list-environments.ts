import { InvalidProject } from '../../base/diagnostic';
import type { DeclaredEnvironment } from '../../compiler/environments';
import { diskFiles } from '../../compiler/files/disk';
import type { Host } from '../host';
import { compile } from './compile';
import { findProject } from './place';

export interface EnvironmentList {
  project?: string;
  /** In the order in which they are declared. */
  environments: DeclaredEnvironment[];
}

/** A pipeline acts on this list, so a manifest with an error must not pass for one that declares no environments. */
export async function listEnvironments(host: Host): Promise<EnvironmentList> {
  const { dir, manifest, state } = findProject(host);
  const { graph, environments, diagnostics } = await compile(host, diskFiles(dir, state.root), manifest, {
    version: host.version,
  });
  const errors = diagnostics.filter(({ severity, range }) => severity === 'error' && range?.file === manifest);
  if (errors.length > 0) throw new InvalidProject(errors);
  return { project: graph.settings.name, environments };
}
