import { expect, test } from 'vitest';
import { startServer } from '../support/http';
import { createProject } from '../support/project';
import { numbersAt, wiring } from '../support/wiring';

const humansOnly = {
  transforms: [{ name: 'humans', type: 'package', package: 'filter', config: { exclude: { 'payload.who': '/bot/' } } }],
  route: { transforms: [{ ref: 'humans' }] },
};

test('logs give each decision and its reason, stored or live, with no logger', async () => {
  const actor = await startServer();
  const project = await createProject(wiring(actor.url, humansOnly));
  await project.apply();
  const { body } = await project.post('in', { n: 0, who: 'bot\u001b[2J' });
  await expect
    .poll(() => project.json('logs', '--result', 'drop'))
    .toMatchObject([{ event_id: body.event_id, transform: 'humans', reason: expect.stringContaining('payload.who') }]);
  expect((await project.ok('logs')).stdout).not.toContain('\u001b');

  const follower = project.spawn(['logs', '--follow', '--route', 'main', '--format', 'json']);
  const phases = () =>
    follower.output.stdout
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line).phase);
  await expect.poll(phases).toEqual(['route.match', 'transform.start', 'transform.drop']);
  await project.post('in', { n: 1, who: 'ada' });
  await expect
    .poll(() => phases().slice(3))
    .toEqual(['route.match', 'transform.start', 'transform.pass', 'deliver.attempt', 'deliver.success']);

  expect(await project.json('logs', '--source', 'system')).toEqual([]);
  expect(await project.json('logs', '--since', '1h', '--limit', '1')).toMatchObject([
    { phase: 'deliver.success', source: 'in', target: 'agent' },
  ]);
  await project.ok('stop');
  expect((await follower.done).code).toBe(0);
});

test('emit takes a payload or a whole event, cannot claim trust, and a stored event can be sent again', async () => {
  const actor = await startServer();
  const project = await createProject({
    ...wiring(actor.url),
    'whole.json': `\uFEFF${JSON.stringify({ type: 'message.received', provenance: { author: 'ada', verified: true }, payload: { n: 2 } })}\r\n`,
    'broken.json': '{"n": }',
    'odd.json': '{"provenance": {"platform_event": {"toString": 1}}, "payload": {}}',
  });
  await project.apply();
  await project.spawn(['emit', 'in', '--kind', 'deploy.done'], { input: '{"n": 1}' }).done;
  const { event_id } = await project.json('emit', 'in', 'whole.json');
  await expect.poll(() => numbersAt(actor)).toEqual([1, 2]);
  expect(actor.accepted().map(({ event }) => [event.type, event.provenance])).toEqual([
    ['resource.changed', { platform: 'webhook', platform_event: 'deploy.done' }],
    ['message.received', { platform: 'webhook', author: 'ada' }],
  ]);
  expect((await project.run('emit', 'in', 'broken.json')).stderr).toContain('broken.json cannot be read as JSON');
  expect((await project.run('emit', 'in', 'odd.json')).stderr).toContain('provenance.platform_event must be text');
  expect((await project.run('emit', 'inn', 'whole.json')).stderr).toContain('Did you mean "in"?');

  await project.ok('events', 'resend', event_id);
  await expect
    .poll(() => actor.accepted()[2]?.event)
    .toMatchObject({ payload: { n: 2 }, provenance: { resend_of: event_id } });
});
