// What every build must make of the files in test/fixtures/format-N, which `scripts/make-format-fixture.mjs` writes.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { MIGRATIONS } from '../../src/store/sqlite/migrations';
import { startServer } from '../support/http';
import { createProject, ROOT } from '../support/project';

export const FORMATS = MIGRATIONS.map((_, index) => index + 1);

export const fixtureFile = (format, name) => readFileSync(join(ROOT, `test/fixtures/format-${format}`, name));

/** The fixture's project, with all that was kept beside its `store` but not the store itself. */
export async function createFormatProject(format, store, variables = {}) {
  const files = {
    'orgloop.yaml': fixtureFile(format, 'orgloop.yaml'),
    'prompt.md': fixtureFile(format, 'prompt.md'),
    'broken.sh': fixtureFile(format, 'broken.sh'),
    'export.jsonl': fixtureFile(format, 'export.jsonl'),
    'saved.plan': fixtureFile(format, `${store}/saved.plan`),
    'state.json': fixtureFile(format, `${store}/state.json`),
    'events.json': fixtureFile(format, `${store}/events.json`),
    '.orgloop/literals.key': fixtureFile(format, `${store}/literals.key`),
  };
  const actor = await startServer();
  const urls = { AGENT_URL: actor.url, DOWN_URL: `${actor.url}/down` };
  return Object.assign(await createProject(files, { ...urls, ...variables }), { actor });
}

/** Every event reads as it did in the build that wrote it, and each reason has its code. */
export async function expectWholeHistory(project) {
  const events = await project.json('events', 'list');
  expect(events).toMatchObject(JSON.parse(project.read('events.json')));
  const codesOf = ({ outcomes }) =>
    Object.fromEntries(outcomes.map(({ route, wake, reason_code }) => [route, wake?.reason_code ?? reason_code]));
  const [second, first] = events.filter(({ source }) => source === 'trouble').map(codesOf);
  expect(first).toEqual({
    guarded: 'transform',
    scripted: 'transform_failed',
    'given-up': 'gave_up',
    retried: 'retry',
  });
  expect(second).toMatchObject({ 'given-up': 'transform', retried: 'queue_full' });
  expect(await project.json('queue', '--route', 'each', '--state', 'dead')).toMatchObject([
    { reason_code: 'rejected', reason: 'HTTP 400' },
  ]);
}

/** The project plans empty, the saved plan applies, and the work that was left in the store is done. */
export async function expectWorkToGoOn(project) {
  const { actor } = project;
  expect((await project.json('plan', '--state', 'state.json')).summary).toMatchObject({ add: 0, change: 0, remove: 0 });
  await project.ok('start', '--resume', '--daemon');
  const { summary, replay } = await project.json('plan', '--replay-file', 'export.jsonl');
  expect(summary).toMatchObject({ add: 0, change: 0, remove: 0 });
  expect(replay).toMatchObject({ changed: 0, unknown: [] });
  expect((await project.json('status')).backlog).toMatchObject({
    cursors: ['clock'],
    paused: ['actor.agent', 'actor.down'],
    routes: [
      { route: 'digest', waiting: 4 },
      { route: 'each', queued: 2, dead: 1, reason_code: 'paused' },
      { route: 'given-up', dead: 1 },
      { route: 'guarded', held: 2 },
      { route: 'retried', queued: 1, dead: 1 },
      { route: 'scripted', held: 2 },
    ],
  });

  const [example] = (await project.json('show', 'saved.plan')).replay.examples;
  expect(example.after).toMatchObject({
    reason_code: 'transform',
    reason: expect.stringContaining('payload.n is 10'),
  });
  await project.ok('apply', 'saved.plan');
  for (const n of [0, 4]) await project.post('in', { n });
  await project.ok('resume', 'actor.agent');
  await expect.poll(() => actor.requests.length).toBe(3);
  await project.ok('queue', 'retry', '--route', 'each');
  await expect.poll(() => actor.requests.length).toBe(4);
  await project.ok('run', 'digest');
  const inShort = ({ event, events, launch_prompt }) =>
    events?.map(({ payload }) => payload.n) ?? `${event.payload.n} ${launch_prompt.trim()}`;
  await expect
    .poll(() => actor.accepted().map(inShort))
    .toEqual(['2 As applied.', '3 As applied.', '4 As planned.', '1 As applied.', [0, 1, 2, 3, 0, 4]]);
  expect(actor.requests[0].text).toContain('12345678901234567890');

  await project.ok('queue', 'release', '--route', 'guarded');
  await project.ok('queue', 'retry', '--route', 'retried');
  await project.ok('resume', 'actor.down');
  const atDown = () => actor.requests.filter(({ url }) => url === '/down');
  await expect
    .poll(() =>
      atDown()
        .map(({ json }) => json.event.payload.n)
        .sort(),
    )
    .toEqual([10, 10, 11, 11]);
  expect(atDown()[0].headers.authorization).toBe('Bearer written-in-the-yaml');
}
