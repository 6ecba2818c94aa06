import { cpSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ManualClock } from '../../src/base/clock';
import { startGithub } from '../fakes/github';
import { startLinear } from '../fakes/linear';
import { startSlack } from '../fakes/slack';
import { createClockedProject } from '../support/daemon';
import { startGateway } from '../support/openclaw';
import { createProject, ROOT } from '../support/project';

async function copyOf(example, variables = {}) {
  const project = await createProject({}, variables);
  cpSync(join(ROOT, 'examples', example), project.dir, { recursive: true });
  return project;
}

test.each(['engineering-org', 'github-to-slack', 'pull-requests'])(
  'examples/%s passes its route tests',
  async (example) => {
    const project = await copyOf(example);
    expect((await project.ok('validate')).all).not.toMatch(/warning/i);
    await project.ok('test');
  },
);

test('examples/github-to-slack posts what its README says', async () => {
  const [github, slack] = [await startGithub(), await startSlack()];
  const variables = {
    GITHUB_REPO: 'acme/widgets',
    GITHUB_TOKEN: github.token,
    SLACK_WEBHOOK_URL: slack.webhook('alerts'),
  };
  const project = await copyOf('github-to-slack', variables);
  const pull = github.openPull('alice', { title: '<!channel> Retry' });
  github.merge(pull);
  const run = github.finish(github.startRun());
  const toFake = `base_url: ${github.url}\n      initial_lookback: 1h\n      repo:`;
  await project.apply({ 'orgloop.yaml': project.read('orgloop.yaml').replace('repo:', toFake) });

  const link = `<${pull.html_url}|&lt;!channel&gt; Retry>`;
  await expect
    .poll(() => slack.messages.map(({ text }) => text).sort())
    .toEqual([
      `:eyes: alice wants a review of ${link}`,
      `:red_circle: <${run.html_url}|CI> ended in failure on main`,
      `:tada: bob merged ${link}`,
    ]);
});

test('examples/engineering-org wakes its agent as its README says', async () => {
  const clock = new ManualClock();
  const [github, linear, gateway] = [await startGithub({ clock }), await startLinear({ clock }), await startGateway()];
  const dir = join(ROOT, 'examples/engineering-org');
  const names = readdirSync(dir, { recursive: true }).filter((name) => statSync(join(dir, name)).isFile());
  const files = Object.fromEntries(names.map((name) => [name, readFileSync(join(dir, name), 'utf8')]));
  for (const [key, { url }] of Object.entries({ repo: github, team: linear, agent_id: gateway })) {
    files['orgloop.yaml'] = files['orgloop.yaml'].replace(` ${key}:`, ` base_url: ${url}\n      ${key}:`);
  }
  files['.env'] = `${files['.env.example']}GITHUB_TOKEN=${github.token}
LINEAR_API_KEY=${linear.authorization}\nOPENCLAW_WEBHOOK_TOKEN=${gateway.token}\n`;
  const project = await createClockedProject(files, {}, clock);
  const pass = async (minutes) => {
    clock.advance(minutes * 60_000);
    const polled = async () => (await project.api().status()).sources.filter((each) => each.nextPollAt > clock.now());
    await expect.poll(polled).toHaveLength(2);
    await project.settle();
  };
  const wakes = () => gateway.runs.map(({ name, message }) => `${name} ${/with (\d+) event/.exec(message)[1]}`).sort();
  await pass(0);
  const { checks } = await project.json('doctor');
  expect(checks.filter(({ status }) => status === 'error')).toEqual([]);
  expect(checks.flatMap(({ identity }) => identity ?? []).sort()).toEqual(['Alice', 'alice']);

  const pull = github.openPull('alice');
  for (const author of ['bob', 'stranger']) github.draftReview(pull, author, ['Why?', 'And this?'])();
  for (const conclusion of ['failure', 'success', 'failure', 'timed_out'])
    github.finish(github.startRun(pull), conclusion);
  for (const author of ['Alice', 'Triage Bot']) linear.create(author);
  const turn = { input: JSON.stringify({ session_id: 's', cwd: '/work', hook_event_name: 'Stop' }) };
  for (const _turn of [1, 2]) await project.spawn(['hook', 'claude-code-stop'], turn).done;
  await pass(1);
  expect(wakes()).toEqual(['orgloop:ci-failure 1', 'orgloop:new-ticket 1']);
  await pass(10);
  expect(wakes()).toEqual([
    ...['orgloop:ci-failure 1', 'orgloop:ci-failure 2', 'orgloop:new-ticket 1'],
    ...['orgloop:pr-review 3', 'orgloop:session-review 2'],
  ]);
  const review = gateway.runs.find(({ name }) => name === 'orgloop:pr-review');
  expect(review).toMatchObject({
    agentId: 'engineering',
    message: expect.stringContaining(files['sops/pr-review.md'].trim()),
  });
});
