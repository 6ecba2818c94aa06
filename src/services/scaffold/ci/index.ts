// Writes a repository's pipeline, or adds a project to the one that it has.
import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { parseDocument } from 'yaml';
import { UserError } from '../../../base/errors';
import { repositoryOf } from '../../../base/repository';
import { pathFrom } from '../../../compiler/files/files';
import { type DaemonVariables, foldersIn, variablesFor } from '../../ci/projects';
import type { Host } from '../../host';
import { eachEnvironment } from '../../project/environments';
import type { Draft } from '../draft';
import { github } from './github';
import { gitlab } from './gitlab';
import { packThisCopy, requirePinned } from './package';

export const CI_SYSTEMS = ['github', 'gitlab'] as const;
export type CiSystem = (typeof CI_SYSTEMS)[number];

/** Drafts the pipeline at the root of the project's repository, and returns what is left to do by hand. */
export function draftCi(host: Host, draft: Draft, dir: string, name: CiSystem, installFrom?: string): string[] {
  const system = { github, gitlab }[name];
  const root = repositoryOf(dir) ?? dir;
  const files = draft.within(relative(dir, root));
  const existing = files.read(system.file);
  const created = existing === undefined ? system.create(files) : undefined;
  const pipeline = parseDocument(existing ?? created?.text ?? '');
  const setting = (key: string): string[] => [...system.settings, key];
  const listed = existing === undefined ? '' : pipeline.getIn(setting('ORGLOOP_PROJECTS'));
  if (pipeline.errors.length > 0 || typeof listed !== 'string') {
    const problem = pipeline.errors.length > 0 ? 'is not valid YAML' : 'has no ORGLOOP_PROJECTS to add this project to';
    throw new UserError('file-exists', `${system.file} ${problem}`, 'Mend it, or delete it to have it written anew.');
  }

  const folder = pathFrom(root, dir);
  const folders = foldersIn(`${listed}\n${folder}`);
  pipeline.setIn(setting('ORGLOOP_PROJECTS'), `${folders.join('\n')}\n`);
  const daemons = variablesOfAll(host, root, folders);
  system.passVariables?.(pipeline, [...daemons.values()].flat());

  const steps = [...(created?.steps ?? []), ...system.variableSteps(daemons.get(folder) ?? [])];
  if (installFrom) pipeline.setIn(setting('ORGLOOP_PACKAGE'), requirePinned(installFrom));
  else if (created) {
    const tarball = `${system.installFolder}/orgloop.tgz`;
    files.create(tarball, packThisCopy(host));
    pipeline.setIn(setting('ORGLOOP_PACKAGE'), tarball);
    steps.push(`Commit ${tarball}, a copy of this orgloop, or name another source with --install-from`);
  }
  if (created) files.create(`${system.installFolder}/install.sh`, files.template('ci/install.sh'));
  files.update(system.file, pipeline.toString({ lineWidth: 0, flowCollectionPadding: false }));
  return steps;
}

/** By folder. Two daemons with the same variables would be one, so that is refused. */
function variablesOfAll(host: Host, root: string, folders: string[]): Map<string, DaemonVariables[]> {
  const owners = new Map<string, string>();
  const variablesOf = (folder: string): DaemonVariables[] => {
    const dir = join(root, folder);
    // The project may be written together with the pipeline, and then has no environments.
    const hosts = existsSync(dir) ? eachEnvironment({ ...host, config: dir, environment: undefined }) : [undefined];
    return hosts.map((each) => {
      const variables = variablesFor(folder, each?.environment);
      const owner = each?.environment ? `${folder} (${each.environment})` : folder;
      const other = owners.get(variables.url);
      if (other !== undefined) {
        throw new UserError(
          'name-taken',
          `${other} and ${owner} would both use ${variables.url}`,
          'Rename one of them.',
        );
      }
      owners.set(variables.url, owner);
      return variables;
    });
  };
  return new Map(folders.map((folder) => [folder, variablesOf(folder)]));
}
