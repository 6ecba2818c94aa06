import { join, relative } from 'node:path';
import { repositoryOf } from '../../compiler/files/disk';
import { pathFrom } from '../../compiler/files/files';
import type { Draft } from './draft';

export const CI_SYSTEMS = ['github', 'gitlab'] as const;
export type CiSystem = (typeof CI_SYSTEMS)[number];

/** Drafts the pipeline at the root of the project's repository, and returns what is left to do by hand. */
export function draftCi(draft: Draft, dir: string, system: CiSystem, installFrom: string | undefined): string[] {
  const root = repositoryOf(dir) ?? dir;
  const atRoot = (path: string): string => relative(dir, join(root, path));
  const directory = pathFrom(root, dir);
  const values = { directory: JSON.stringify(directory), package: JSON.stringify(installFrom ?? '') };
  const steps = installFrom ? [] : ['Set ORGLOOP_PACKAGE in the CI files to where orgloop is installed from'];

  if (system === 'github') {
    for (const name of draft.templatesIn('ci/github')) {
      draft.create(atRoot(`.github/workflows/${name}`), draft.template(`ci/github/${name}`, values));
    }
    return [...steps, 'Add the secrets ORGLOOP_URL and ORGLOOP_TOKEN to a GitHub environment named "orgloop"'];
  }
  const hasPipeline = draft.read(atRoot('.gitlab-ci.yml')) !== undefined;
  draft.create(
    atRoot(hasPipeline ? '.gitlab/orgloop.yml' : '.gitlab-ci.yml'),
    draft.template('ci/gitlab/orgloop.yml', values),
  );
  if (hasPipeline) steps.push('Add .gitlab/orgloop.yml to "include" in .gitlab-ci.yml');
  return [...steps, 'Set the CI/CD variables ORGLOOP_URL, ORGLOOP_TOKEN and ORGLOOP_COMMENT_TOKEN'];
}
