// A pull request's job, as the generated pipeline runs it once orgloop is in the cache.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { editOf, PIPELINE, projectOf } from './inputs.mjs';
import { againstBareNode, Project, timed } from './programs.mjs';

const INSTALL = 'bash .github/actions/orgloop/install.sh "$RUNNER_TEMP/orgloop-cli"';
const JOB = `
git clone --quiet --depth 2 "file://$REPOSITORY" .
tar -xzf "$CACHE" -C "$RUNNER_TEMP"
${INSTALL}
"$RUNNER_TEMP/orgloop-cli/bin/orgloop" ci plan --base 'HEAD^1' --out "$RUNNER_TEMP/orgloop"`;

export async function checkoutToComment(scope) {
  const files = projectOf({ routes: 200, transforms: PIPELINE, environments: { staging: {}, prod: {} } });
  const project = new Project(scope, files);
  await project.run('init --ci github');
  for (const command of ['init', 'add .', 'commit -m Start']) await project.git(command);
  project.write(editOf(files, 1));
  await project.git('commit -am Change');

  const variables = {
    REPOSITORY: project.dir,
    CACHE: join(scope.folder(), 'cache.tgz'),
    ORGLOOP_PACKAGE: '.github/actions/orgloop/orgloop.tgz',
    npm_config_offline: 'true',
    npm_config_update_notifier: 'false',
  };
  const shell = (script, cwd, RUNNER_TEMP) =>
    timed('bash', ['-ec', script], { cwd, env: { ...project.options.env, ...variables, RUNNER_TEMP } });
  await shell(`${INSTALL}; tar -czf "$CACHE" -C "$RUNNER_TEMP" orgloop-cli`, project.dir, scope.folder());

  const run = async () => {
    const temp = scope.folder();
    const timing = await shell(JOB, scope.folder(), temp);
    const comment = readFileSync(join(temp, 'orgloop/plan.md'), 'utf8');
    if (!comment.includes('edition-1')) throw new Error(`The comment lacks the change: ${comment}`);
    return timing;
  };
  return {
    what: 'From checkout to comment text, 200 routes in two environments, with orgloop unpacked from the cache',
    ...(await againstBareNode(run, 5)),
    target: { most: 3000 },
  };
}
