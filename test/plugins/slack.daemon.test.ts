import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { messageEvent, signedHeaders, startSlack } from '../fakes/slack';
import { createProject } from '../support/project';

const FORM = 'application/x-www-form-urlencoded';

test("the manual's recipe answers a message once, marks other bots, and gives commands and modals an empty reply", async () => {
  const slack = await startSlack();
  const manual = readFileSync(new URL('../../docs/slack.md', import.meta.url), 'utf8');
  const recipe = parse(/## Answering messages.*?```yaml(.*?)```/s.exec(manual)[1]);
  recipe.actors[0].config.base_url = slack.api;
  const project = await createProject(
    { 'orgloop.yaml': recipe },
    { SLACK_SIGNING_SECRET: 'hush-hush', SLACK_BOT_TOKEN: slack.token },
  );
  await project.apply();
  async function send(body, type) {
    const text = type ? String(new URLSearchParams(body)) : JSON.stringify(body);
    const headers = signedHeaders(text, 'hush-hush', type);
    const response = await fetch(`http://127.0.0.1:${project.port}/hooks/slack`, {
      method: 'POST',
      headers,
      body: text,
    });
    return `${response.status} ${await response.text()}`;
  }
  const echoes = [];
  slack.onEvent = async (event) => echoes.push(await send(event));

  await send(messageEvent({ user: 'UANN', text: 'Help?' }));
  const ignored = expect.stringMatching(/^200 .*own message/);
  await expect.poll(() => echoes).toEqual([ignored]);
  expect(slack.messages).toMatchObject([{ channel: 'alerts', thread_ts: '1900000000.000000' }]);
  const own = { user: 'UBOT', bot_id: 'BOWN' };
  expect(await send(messageEvent(own))).toEqual(ignored);
  expect(await send(messageEvent({ subtype: 'message_changed', message: { ...own, app_id: 'AOWN' } }))).toEqual(
    ignored,
  );

  await send(messageEvent({ subtype: 'bot_message', bot_id: 'BCI', app_id: 'ACI' }));
  expect(await send({ command: '/deploy', user_id: 'UANN', trigger_id: '1' }, FORM)).toBe('200 ');
  const modal = { type: 'view_submission', user: { id: 'UANN' }, trigger_id: '2' };
  expect(await send({ payload: JSON.stringify(modal) }, FORM)).toBe('200 ');
  const events = await project.json('events', '--source', 'hooks');
  expect(
    events.map(({ event: { provenance: p } }) => `${p.platform_event} ${p.author} ${p.author_type}`).sort(),
  ).toEqual([
    'slack.command.deploy UANN undefined',
    'slack.message BCI bot',
    'slack.message UANN undefined',
    'slack.view_submission UANN undefined',
  ]);
});
