import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startGithub } from '../fakes/github';
import { startServer } from '../support/http';
import { createProject, ROOT } from '../support/project';

async function copyOf(example, variables = {}) {
  const project = await createProject({}, variables);
  cpSync(join(ROOT, 'examples', example), project.dir, { recursive: true });
  return project;
}

test.each(['engineering-org', 'github-to-slack'])('examples/%s passes its route tests', async (example) => {
  const project = await copyOf(example);
  expect((await project.ok('validate')).all).not.toMatch(/warning/i);
  await project.ok('test');
});

test('examples/github-to-slack posts what its README says', async () => {
  const [github, slack] = [await startGithub(), await startServer(() => ({ body: 'ok' }))];
  const variables = { GITHUB_REPO: 'acme/widgets', GITHUB_TOKEN: github.token, SLACK_WEBHOOK_URL: `${slack.url}/hook` };
  const project = await copyOf('github-to-slack', variables);
  const pull = github.openPull('alice', { title: '<!channel> Retry' });
  github.merge(pull);
  const run = github.finish(github.startRun());
  const toFake = `base_url: ${github.url}\n      initial_lookback: 1h\n      repo:`;
  await project.apply({ 'orgloop.yaml': project.read('orgloop.yaml').replace('repo:', toFake) });

  const link = `<${pull.html_url}|&lt;!channel&gt; Retry>`;
  await expect
    .poll(() =>
      slack
        .accepted()
        .map(({ text }) => text)
        .sort(),
    )
    .toEqual([
      `:eyes: alice wants a review of ${link}`,
      `:red_circle: <${run.html_url}|CI> ended in failure on main`,
      `:tada: bob merged ${link}`,
    ]);
});
