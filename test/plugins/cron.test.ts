import { expect, test } from 'vitest';
import { ManualClock } from '../../src/base/clock';
import { cron } from '../../src/plugins/cron';
import { startServer } from '../support/http';
import { createPlugin, problemsOf } from '../support/plugin';
import { createProject } from '../support/project';

const DAY = 86_400_000;

async function start(at, schedules, timezone = 'UTC') {
  const { plugin, clock } = await createPlugin(
    cron,
    { schedules, timezone },
    { clock: new ManualClock(Date.parse(at)) },
  );
  const source = {
    plugin,
    clock,
    cursor: undefined,
    async poll() {
      const result = await plugin.poll(source.cursor);
      source.cursor = JSON.parse(JSON.stringify(result.cursor));
      return result;
    },
    /** Polls whenever the source asks, and gives the times at which it emitted. */
    async runFor(ms) {
      const times = [];
      for (const end = clock.now() + ms; clock.now() < end; ) {
        const { events, nextAt } = await source.poll();
        times.push(...events.map(() => new Date(clock.now()).toISOString().slice(5, 16)));
        clock.advance(nextAt - clock.now());
      }
      return times;
    },
  };
  return source;
}

test.each([
  ['the hour that repeats', '2030-11-02', '30 1 * * *', ['11-02T05:30', '11-03T05:30', '11-04T06:30']],
  ['the hour that is skipped', '2030-03-09', '30 2 * * *', ['03-09T07:30', '03-10T07:00', '03-11T06:30']],
  ['a day or a weekday', '2030-01-06', '0 9 8 * 1', ['01-07T14:00', '01-08T14:00']],
  ['a step from a start', '2030-01-06', '5/20 9 7 1 *', ['01-07T14:05', '01-07T14:25', '01-07T14:45']],
  ['an interval', '2030-01-06', '30h', ['01-07T06:00', '01-08T12:00']],
])('fires once, on time: %s', async (_what, from, expression, times) => {
  const source = await start(from, [{ name: 'job', cron: expression }], 'America/New_York');
  expect(await source.runFor(3 * DAY)).toEqual(times);
});

test('downtime gives one event for each schedule, and an edited one has nothing to catch up on', async () => {
  const schedules = [
    { name: 'daily', cron: '0 9 * * *', payload: { team: 'ops' } },
    { name: 'often', cron: 'every 15m' },
  ];
  const source = await start('2030-01-07T08:00Z', schedules);
  expect((await source.poll()).events).toEqual([]);
  const edited = await start('2030-01-17T08:07Z', [{ name: 'daily', cron: '0 7 * * *' }]);
  edited.cursor = source.cursor;
  expect((await edited.poll()).events).toEqual([]);

  source.clock.advance(10 * DAY + 7 * 60_000);
  const { events } = await source.poll();
  expect(events[0].provenance).toEqual({ platform: 'cron', platform_event: 'schedule.daily', author_type: 'system' });
  expect(events.map(({ payload }) => payload)).toEqual([
    { schedule: 'daily', scheduled_at: '2030-01-07T09:00:00.000Z', team: 'ops' },
    { schedule: 'often', scheduled_at: '2030-01-07T08:15:00.000Z', interval_ms: 900_000 },
  ]);
  expect(await source.runFor(25 * 60_000)).toEqual(['01-17T08:15', '01-17T08:30']);
});

test("OrgLoop 0.7.9's checkpoint says what is owed", async () => {
  const schedules = ['done', 'missed', 'new'].map((name) => ({ name, cron: '0 9 * * *' }));
  const source = await start('2030-01-07T10:00Z', schedules);
  source.cursor = source.plugin.adopt('{"done": "2030-01-07T09:03:00Z", "missed": "2030-01-06T09:03:00Z"}');
  expect((await source.poll()).events.map(({ payload }) => payload.schedule)).toEqual(['missed']);
});

test('a schedule that cannot run is refused', async () => {
  for (const expression of ['61 * * * *', '0 0 30 2 *', 'every 0s', 'every day', '5 minutes']) {
    const problems = await problemsOf(cron, { schedules: [{ name: 'a', cron: expression }] });
    expect(problems, expression).toMatchObject([{ path: ['schedules', 0, 'cron'] }]);
  }
  const twice = { name: 'a', cron: '@daily' };
  expect(await problemsOf(cron, { schedules: [twice, twice] })).toMatchObject([{ path: ['schedules', 1, 'name'] }]);
});

test('the daemon keeps its time, whatever the poll interval', async () => {
  const sink = await startServer();
  const manifest = (interval) => ({
    'orgloop.yaml': {
      sources: [
        {
          id: 'clock',
          connector: '@orgloop/connector-cron',
          config: { schedules: [{ name: 'tick', cron: interval }] },
        },
      ],
      actors: [{ id: 'out', connector: 'webhook', config: { url: sink.url } }],
      routes: [{ name: 'ticks', when: { source: 'clock', kinds: ['schedule.tick'] }, then: { actor: 'out' } }],
    },
  });
  const project = await createProject(manifest('every 1s'));
  await project.apply();
  await expect.poll(() => sink.accepted().length).toBeGreaterThan(1);
  expect(sink.accepted()[0].event.payload).toMatchObject({ schedule: 'tick', interval_ms: 1000 });
  project.write(manifest('1000ms'));
  await project.ok('plan', '--detailed-exitcode');
});
