import { expect, test } from 'vitest';
import { startGithub } from '../fakes/github';
import { signedDelivery } from '../fakes/github-repository';
import { startServer } from '../support/http';
import { createProject } from '../support/project';

test('a daemon takes over from 0.7.9, delivers once across webhooks, polls and a crash, and shows a bad token', async () => {
  let time = Date.now() - 3_600_000;
  const [github, agent] = [await startGithub({ clock: { now: () => time } }), await startServer()];
  const open = (title) => {
    time += 60_000;
    github.openIssue('bob', { title });
  };
  open('old');
  const checkpoint = new Date(time + 1000).toISOString();
  open('missed');
  const config = { base_url: github.url, repo: 'acme/widgets', token_command: 'cat token', events: ['issues.opened'] };
  const project = await createProject(
    {
      'orgloop.yaml': {
        sources: [
          { id: 'github', connector: '@orgloop/connector-github', config, poll: { interval: '1s' } },
          { id: 'hooks', connector: '@orgloop/connector-github-webhook', config: { secret: '${SECRET}' } },
        ],
        actors: [{ id: 'agent', connector: 'webhook', config: { url: agent.url } }],
        routes: [{ name: 'issues', when: { source: ['github', 'hooks'] }, then: { actor: 'agent' } }],
      },
      '.orgloop/checkpoints/checkpoints/github.json': JSON.stringify({ checkpoint }),
      token: github.token,
    },
    { SECRET: 'hush-hush' },
  );
  const titles = () => agent.accepted().map(({ event }) => event.payload.issue_title);
  await project.apply();
  await expect.poll(titles).toEqual(['missed']);

  open('both ways');
  const { text, headers } = await signedDelivery(github.hooks.at(-1), 'hush-hush');
  expect((await project.post('hooks', text, headers)).body).toMatchObject({ ok: true, events_created: 1 });
  expect((await project.post('github', text, headers)).status).toBe(404);
  await expect.poll(titles).toEqual(['missed', 'both ways']);

  github.token = 'ghs_renewed';
  await expect.poll(async () => (await project.run('status')).all).toContain('Bad credentials');
  await project.crash();
  open('while down');
  project.write({ token: github.token });
  await project.apply();
  await expect.poll(titles).toEqual(['missed', 'both ways', 'while down']);
});
