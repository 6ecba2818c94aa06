import { expect, test } from 'vitest';
import { findCycles } from '../../src/graph/cycles';
import { plugins, valid } from './support';

const exec = (id) => ({ id, connector: 'exec', config: { command: ['work'] } });
const poster = (id, url) => ({ id, connector: 'webhook', config: { url } });
const route = (name, when, actor, wake) => ({ name, when, then: { actor }, wake });
const after = (actor) => ({ source: 'system', events: ['actor.stopped'], filter: { 'payload.actor': actor } });
const cyclesOf = async (project) => findCycles((await valid({ 'orgloop.yaml': project })).graph, plugins);

test('a worker and its supervisor are one loop, and a route that only listens is no part of it', async () => {
  const cycles = await cyclesOf({
    defaults: { max_hops: 6 },
    actors: [exec('worker'), exec('boss'), exec('scribe')],
    routes: [
      route('review', after('worker'), 'boss', { budget: 'none' }),
      route('rework', after('boss'), 'worker', { mode: 'batch', cooldown: '1m' }),
      route('note', after('boss'), 'scribe'),
    ],
  });
  expect(cycles).toMatchObject([
    {
      routes: ['review', 'rework'],
      path: [
        { source: 'system', route: 'review', actor: 'boss' },
        { source: 'system', route: 'rework', actor: 'worker' },
      ],
      bounds: ['max_hops 6', 'budget 120/1h on rework', 'cooldown 1m on rework'],
    },
  ]);
});

test("loops close through a URL, a coding agent's session and a dead letter, and not otherwise", async () => {
  const cycles = await cyclesOf({
    sources: [
      { id: 'in', connector: 'webhook' },
      { id: 'sessions', connector: 'claude-code' },
    ],
    actors: [
      poster('echo', 'http://127.0.0.1:${PORT}/webhook/in'),
      poster('pager', 'https://pager.example/hooks/in'),
      { id: 'claw', connector: 'openclaw' },
    ],
    routes: [
      route('echo', { source: 'in' }, 'echo'),
      route('page', { source: 'system', kinds: ['delivery.*'], include_own: true }, 'pager'),
      route('supervise', { source: 'sessions' }, 'claw'),
      route('announce', { source: 'system', kinds: ['apply.finished'] }, 'echo'),
    ],
  });
  expect(cycles.map(({ routes, bounds }) => [routes, bounds])).toEqual([
    [['echo'], ['echo ignores its own output']],
    [['page'], ['max_hops 10']],
    [['supervise'], ["supervise ignores its own output, if the wake's id comes back", 'budget 120/1h on supervise']],
  ]);
});
