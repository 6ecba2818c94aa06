import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MIGRATIONS } from '../../src/store/sqlite/migrations';
import { startServer } from '../support/http';
import { createProject, ROOT } from '../support/project';

// `node scripts/make-format-fixture.mjs` makes the fixture of a new format.
test.each(MIGRATIONS.map((_, index) => index + 1))(
  'the database, state.json and saved plan of format %i still work',
  async (format) => {
    const stored = (name) => readFileSync(join(ROOT, `test/fixtures/format-${format}`, name));
    const files = Object.fromEntries(
      ['orgloop.yaml', 'prompt.md', 'saved.plan', 'state.json'].map((name) => [name, stored(name)]),
    );
    const actor = await startServer();
    const project = await createProject(
      { ...files, '.orgloop/orgloop.db': stored('orgloop.db') },
      { AGENT_URL: actor.url },
    );
    expect((await project.json('plan', '--state', 'state.json')).summary).toMatchObject({
      add: 0,
      change: 1,
      remove: 0,
    });

    await project.ok('start', '--resume', '--daemon');
    expect((await project.json('status')).backlog).toMatchObject({
      cursors: ['clock'],
      paused: ['actor.agent'],
      routes: [
        { route: 'digest', waiting: 4 },
        { route: 'each', queued: 2, dead: 1 },
      ],
    });
    await project.ok('apply', 'saved.plan');
    for (const n of [0, 4]) await project.post('in', { n });
    await project.ok('resume', 'actor.agent');
    await expect.poll(() => actor.requests.length).toBe(3);
    await project.ok('queue', 'retry', '--route', 'each');
    await expect.poll(() => actor.requests.length).toBe(4);
    await project.ok('run', 'digest');
    const summary = ({ event, events, launch_prompt }) =>
      events?.map(({ payload }) => payload.n) ?? `${event.payload.n} ${launch_prompt.trim()}`;
    await expect
      .poll(() => actor.accepted().map(summary))
      .toEqual(['2 As applied.', '3 As applied.', '4 As planned.', '1 As applied.', [0, 1, 2, 3, 0, 4]]);
    expect(actor.requests[0].text).toContain('12345678901234567890');
  },
);
