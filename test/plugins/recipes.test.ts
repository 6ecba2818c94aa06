// Runs the blocks of docs/recipes.md, as they are written, on a real daemon that polls the fake services.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { startGithub } from '../fakes/github';
import { startLinear } from '../fakes/linear';
import { startServer } from '../support/http';
import { createProject, ROOT } from '../support/project';

const page = readFileSync(join(ROOT, 'docs/recipes.md'), 'utf8');
const blocks = (language) =>
  Array.from(page.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms')), ([, text]) => text);

test('every recipe gives the result that it describes', async () => {
  let time = Date.now();
  const clock = { now: () => time };
  const [github, linear] = [await startGithub({ clock }), await startLinear({ clock })];
  const agents = await startServer();
  const directory = await startServer(() => ({ body: { name: 'Grace' } }));

  const files = {
    'transforms/owner.mjs': blocks('js')[0],
    'bin/installation-token': `#!/bin/sh\necho ${github.token}\n`,
  };
  const expected = {};
  for (const [index, block] of blocks('yaml')
    .map((text) => parse(text))
    .entries()) {
    for (const source of block.sources ?? []) {
      const fake = { github, linear }[source.connector];
      if (fake) Object.assign(source, { config: { ...source.config, base_url: fake.url }, poll: { interval: '1s' } });
    }
    // A wake does not name its route, so each route's prompt does.
    for (const route of block.routes ?? []) {
      route.with ??= { prompt_file: `sops/${route.name}.md` };
      files[route.with.prompt_file] = route.name;
      expected[route.name] = [];
    }
    files[index === 0 ? 'orgloop.yaml' : `routes/${index}.yaml`] = block;
  }
  files['.env'] = `GITHUB_TOKEN=${github.token}\nLINEAR_API_KEY=${linear.authorization}\nAGENTS_URL=${agents.url}
DIRECTORY_URL=${directory.url}\nTEAM_MEMBERS=alice,bob\nEXCLUDED_BOTS=dependabot[bot],renovate[bot]\n`;
  const project = await createProject(files);
  await project.apply();
  const count = (fake, text) => fake.requests.filter((request) => (request.url + request.text).includes(text)).length;
  await expect.poll(() => count(github, '/rate_limit') >= 2 && count(linear, 'NewComments') > 0).toBe(true);

  const act = (work) => {
    time += 2000;
    return work();
  };
  const review = (pull, author) => act(() => github.draftReview(pull, author)());
  const ours = act(() => github.openPull('alice', { labels: ['needs-review'] }));
  const tagged = act(() => github.openPull('dave', { labels: ['team-platform'], base: 'production' }));
  act(() => github.openPull('dave'));
  for (const login of ['carol', 'bob']) act(() => github.assign(github.openIssue('dave'), login));
  for (const [pull, author] of [
    [ours, 'renovate[bot]'],
    [ours, 'carol'],
    [tagged, 'carol'],
  ])
    act(() => github.comment(pull, author));
  for (const author of ['renovate[bot]', 'bob', 'carol']) review(ours, author);
  review(tagged, 'bob');
  const run = act(() => github.finish(github.startRun(ours)));
  act(() => github.finish(github.rerun(run)));
  act(() => github.finish(github.startRun(ours), 'success'));
  for (const pull of [ours, tagged]) act(() => github.merge(pull));
  const ticket = act(() => linear.create('Alice'));
  time += 4 * 60_000;
  linear.update(ticket, 'Triage Bot', { priority: 1 });
  for (const cwd of ['/home/alice/play/game', '/home/alice/Work/api']) {
    expect((await project.post('claude-code', { session_id: cwd, cwd, hook_event_name: 'Stop' })).status).toBe(200);
  }

  const reviews = ['engineer 1 bob', 'engineer 1 carol', 'engineer 1 renovate[bot]', 'engineer 2 bob'];
  Object.assign(expected, {
    labelled: ['engineer 1 alice'],
    assigned: ['engineer bob bob'],
    'comments-on-ours': ['engineer 1 carol'],
    owned: ['engineer 1 alice', 'engineer 2 dave'],
    review: reviews,
    'red-build': ['engineer 1 alice', 'engineer 1 alice'],
    'new-ticket': ['supervisor ENG-1 Alice'],
    'announce-merge': ['chat 1 alice', 'chat 2 dave'],
    'check-deploy': ['supervisor 2 dave'],
    'once-per-pull': ['chat 1 renovate[bot]', 'chat 2 bob'],
    'once-per-review': reviews,
    'once-per-run': ['engineer 1 alice'],
    'team-reviews': ['engineer 1 bob'],
    reprioritised: ['supervisor ENG-1 Triage Bot'],
    'new-issue': ['chat 4 dave', 'chat 5 dave'],
    supervise: ['supervisor /home/alice/Work/api claude-code'],
    'app-merges': ['chat 1 alice', 'chat 2 dave'],
  });
  const wakesOf = (route) => agents.requests.filter(({ json }) => json.launch_prompt === route);
  const describe = ({
    url,
    json: {
      event: { provenance, payload },
    },
  }) => {
    const subject =
      provenance.pr_number ?? payload.assignee ?? payload.issue_number ?? payload.issue_id ?? payload.session.cwd;
    return `${url.slice(1)} ${subject} ${provenance.author}`;
  };
  const actual = () =>
    Object.fromEntries(Object.keys(expected).map((route) => [route, wakesOf(route).map(describe).sort()]));
  await expect.poll(actual).toEqual(expected);
  // Stopping finishes what is in flight, so a wake too many would show now.
  await project.ok('stop');
  expect(actual()).toEqual(expected);

  const metadataOf = (route) => wakesOf(route)[0].json.event.metadata;
  expect(metadataOf('team-reviews')).toEqual({ team: 'platform' });
  expect(metadataOf('new-issue')).toEqual({ on_call: 'Grace' });
  expect(metadataOf('reprioritised')).toEqual({
    env: 'staging',
    ticket: 'ENG-1',
    kind: 'issue.priority_changed',
    is_bot: true,
    is_urgent: true,
  });
});
