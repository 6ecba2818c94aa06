// What the store promises, whichever database is under it.
import { expect, onTestFinished, test } from 'vitest';
import { systemClock } from '../../src/base/clock';
import { parseJson, stringifyJson } from '../../src/base/json';
import { MAIN_QUEUE } from '../../src/graph/queue';
import { emptyRevision, nextRevision } from '../../src/graph/revision';
import { applyActions } from '../../src/plan/apply-actions';
import { editsOf } from '../../src/plan/diff';
import { bulk } from '../../src/store/database';
import { pollTask } from '../../src/store/events';
import { prune } from '../../src/store/retention';
import { writeTransition } from '../../src/store/revisions';
import { openStore } from '../../src/store/store';
import { deliveryTask } from '../../src/store/wakes';
import { range } from '../support/wiring';

const [SOURCE, ACTOR, ROUTE] = [1, 2, 3];
const NODES = [
  { kind: 'source', name: 'in', plugin: 'webhook', config: {} },
  { kind: 'actor', name: 'agent', plugin: 'webhook', config: {} },
  { kind: 'route', name: 'main', when: { source: ['in'] }, then: { actor: 'agent' } },
];
const NOTHING = { endedKeys: [], outcomes: [], wakes: [], memories: new Map(), groups: [], budgetUse: [] };
const META = bulk('replace', 'meta', 'name, value');

let made = 0;
export function aNewEvent(payload = {}, more = {}) {
  const id = ++made;
  const event = { id: `evt_${id}`, source: 'in', type: 'resource.changed', payload, trace_id: `trc_${id}` };
  return { at: 1000, source: SOURCE, event, ...more };
}

export const aMember = (location, more = {}) => ({
  location,
  describe: () => ({ id: location }),
  isAble: () => true,
  isBusy: () => false,
  onLost() {},
  onRenewed() {},
  onBeat() {},
  answer: async () => ({}),
  ...more,
});

export async function open(location) {
  const store = await openStore(location, systemClock);
  let closed: Promise<void> | undefined;
  const close = () => {
    closed ??= store.database.close();
    return closed;
  };
  onTestFinished(close);
  return Object.assign(store, { close });
}

function apply(store, from, change) {
  const patch = { settings: {}, remove: [], moves: [], put: [], files: {}, ...change };
  const to = { ...nextRevision(from, patch), variables: {} };
  const record = { at: 1, who: 'test', summary: '' };
  const actions = applyActions(editsOf(from.graph, to.graph, patch, []));
  const transition = { from, to, patch, record, sealedLiterals: {}, actions };
  return store.turn((turn) => turn.transaction((sql) => writeTransition(sql, transition))).then(() => to);
}

/** Routes what is unrouted. `outcomeOf` gives an event's outcome; unless that has a state, the event gets a wake. */
function route(store, outcomeOf = (_payload) => ({}), more = {}) {
  return store.turn(async (turn) => {
    const events = await turn.unrouted(1000);
    const shared = { route: ROUTE, actor: ACTOR, serial: 1, at: 1000 };
    const outcomes = events.map((stored) => {
      const { state = 'woken', key, ...rest } = outcomeOf(stored.event.payload);
      const wake = {
        id: `wak_${stored.seq}`,
        ...shared,
        key,
        batched: false,
        events: [stored.seq],
        bytes: 9,
        collected: [],
      };
      return { stored, ...shared, state, key, steps: [], wake: state === 'woken' ? wake : undefined, ...rest };
    });
    await turn.commit({ ...NOTHING, outcomes, wakes: outcomes.flatMap(({ wake }) => wake ?? []), ...more }, 1, events);
  });
}

const due = async (store, now = 2000) =>
  (await store.wakes.due(ACTOR, MAIN_QUEUE, now, { count: 100, bytes: 1e9 }, [])).wakes;
const payloadsOf = async (store, wakes) => (await store.wakes.eventsOf(wakes)).map(([{ payload }]) => payload);
const settle = (store, wake, state, more = {}) =>
  store.wakes.settle({ wake, actor: ACTOR, state, startedAt: 2000, ms: 5, dueAt: 0, ...more });

/** `locate` gives the location of a new, empty store. */
export function storeContract(locate) {
  async function wired() {
    const location = await locate();
    const store = await open(location);
    await store.revisions.identity();
    const revision = await apply(store, emptyRevision(), { put: NODES });
    await store.database.peers?.join(aMember('only'));
    await expect
      .poll(() => [deliveryTask(ACTOR), pollTask(SOURCE)].every((task) => store.database.holds(task)))
      .toBe(true);
    return { store, revision, location };
  }

  test('events outlive the process as they were sent, and a resend is stored once', async () => {
    const { store, location } = await wired();
    const text = '{"id":12345678901234567890,"text":"\\u0000 \\ud800 \\" \\\\ {a,b} NULL é 🙂"}';
    const delivery = { id: 'd\0', until: 9000 };
    const racing = [aNewEvent(parseJson(text), { delivery }), aNewEvent({}, { delivery })];
    const [[first], [second]] = await Promise.all(racing.map((event) => store.events.append([event])));
    expect(second).toEqual({ id: first.id });
    const identity = await store.revisions.identity();
    await store.close();

    const again = await open(location);
    expect(await again.revisions.identity()).toEqual(identity);
    expect(await again.events.append([aNewEvent({}, { delivery })])).toEqual([{ id: first.id }]);
    expect((await again.routing.unrouted(9)).map(({ event }) => stringifyJson(event.payload))).toEqual([text]);
    expect(await again.records.events({ id: 'no\0such', limit: 1 })).toEqual([]);
  });

  test('a transaction that fails leaves nothing, signals nothing and spoils no other', async () => {
    const { store } = await wired();
    const { database } = store;
    const signals = [];
    database.subscribe((signal) => signal.actors && signals.push(signal));
    const write = (name, last) =>
      database.transaction(async (sql) => {
        await sql.bulk(META, [
          [name, 'first'],
          [name, 'last'],
        ]);
        sql.announce({ topic: 'wakes', actors: [name.length] });
        await last?.(sql);
      });
    const results = await Promise.allSettled([
      write('t.throws', () => Promise.reject(new Error('no'))),
      write('t.refused', (sql) => sql.bulk(META, [['t.null', null]])),
      write('t.ok'),
    ]);
    expect(results.map(({ status }) => status)).toEqual(['rejected', 'rejected', 'fulfilled']);
    expect(await database.all("SELECT name, value FROM meta WHERE name LIKE 't.%'")).toEqual([
      { name: 't.ok', value: 'last' },
    ]);
    expect(signals).toEqual([{ topic: 'wakes', actors: [4] }]);
  });

  test('wakes with one key come due one at a time, through retries and dead letters', async () => {
    const { store } = await wired();
    await store.events.append(range(4).map((n) => aNewEvent({ n, key: n === 3 ? undefined : 'k,"1' })));
    await route(store, ({ key }) => ({ key }));
    const [head, free] = await due(store);
    expect(await payloadsOf(store, [head, free])).toMatchObject([{ n: 0 }, { n: 3 }]);
    await Promise.all([
      settle(store, head, 'queued', { dueAt: 5000, reason: { code: 'retry', text: '503' } }),
      settle(store, free, 'delivered'),
    ]);
    expect(await due(store)).toEqual([]);
    expect(await store.wakes.nextDue(ACTOR, MAIN_QUEUE, 2000)).toBe(5000);
    await settle(store, (await due(store, 5000))[0], 'dead', { reason: { code: 'rejected', text: '400' } });
    expect(await payloadsOf(store, await due(store))).toMatchObject([{ n: 1 }]);
    expect((await store.records.backlog()).routes).toMatchObject([
      { route: 'main', queued: 2, dead: 1, oldestAt: 1000 },
    ]);
    const [{ outcomes }] = await store.records.events({ id: head.id, limit: 1 });
    expect(outcomes[0].wake).toMatchObject({
      state: 'dead',
      attempts: 2,
      tries: [{ reason: { code: 'retry', text: '503' } }, { reason: { code: 'rejected', text: '400' } }],
    });

    expect(await store.operator.retry({ states: ['dead'], route: 'main' }, () => ACTOR)).toBe(1);
    await settle(store, (await due(store))[0], 'delivered');
    expect(await payloadsOf(store, await due(store))).toMatchObject([{ n: 0 }]);
    expect(await store.operator.discard({ ids: [head.id] }, 3000)).toBe(1);
    expect(await payloadsOf(store, await due(store))).toMatchObject([{ n: 2 }]);
    await store.wakes.moveToRouteQueues(ACTOR, [ROUTE], 0);
    expect(await store.wakes.queuesOf(ACTOR)).toEqual([ROUTE]);
  });

  test('the scheduler can read waiting events, the config of a route, and when it was last paused', async () => {
    const { store } = await wired();
    await store.events.append([aNewEvent({ c: 'a' })]);
    await route(store, () => ({ state: 'waiting', key: 'k' }));
    const { routing, operator } = store;
    const waiting = await routing.waiting(ROUTE, 'k', 9);
    expect([...(await routing.configValues(ROUTE, waiting, ({ payload }) => payload.c))]).toEqual([
      [waiting[0].seq, 'a'],
    ]);
    expect(await routing.lastSpec(ROUTE)).toMatchObject({ name: 'main' });

    const lastPausedAt = () => routing.lastPausedAt([ROUTE, ACTOR], 9000);
    expect(await lastPausedAt()).toBeUndefined();
    await operator.pause([ACTOR], true, 1000);
    expect(await lastPausedAt()).toBe(9000);
    await operator.pause([ACTOR], false, 2000);
    expect(await lastPausedAt()).toBe(2000);
  });

  test('waiting, pending and held events can be listed, run, released, drained and discarded', async () => {
    const { store } = await wired();
    const outcomes = [
      { state: 'waiting', key: 'k' },
      { state: 'waiting', key: 'k' },
      { state: 'pending', dueAt: 0 },
      { state: 'held' },
    ];
    await store.events.append(range(4).map((n) => aNewEvent({ n })));
    const group = { route: ROUTE, key: 'k', actor: ACTOR, waiting: 2, firstAt: 1000, lastAt: 1000, dueAt: 7000 };
    await route(store, ({ n }) => outcomes[n], {
      groups: [group],
      budgetUse: [{ route: ROUTE, times: [900], freeAt: 0 }],
    });
    expect(await store.routing.dueWork()).toEqual({ serial: 1, dueAt: 7000, pending: new Map([[ROUTE, 0]]) });
    expect(await store.routing.groups([`${ROUTE}:k`])).toMatchObject([{ waiting: 2 }]);
    expect(await store.routing.budgetUse([ROUTE])).toEqual([{ route: ROUTE, times: [900], freeAt: 0 }]);
    const listed = await store.records.queue({ actor: 'agent', limit: 9 });
    expect(listed.map(({ state, dueAt }) => [state, dueAt])).toEqual([
      ['pending', undefined],
      ['held', undefined],
      ['waiting', 7000],
      ['waiting', 7000],
    ]);

    expect(await store.operator.run(ROUTE, 2000)).toBe(2);
    expect(await store.routing.dueRoutes(2000, Number.MAX_SAFE_INTEGER)).toEqual([ROUTE]);
    expect(await store.operator.release({ states: ['held'] }, 1, [ROUTE], 2000)).toBe(1);
    expect((await store.routing.pending(ROUTE, 2000, 9)).map(({ released }) => released)).toEqual([false, true]);
    const items = await store.inboxes.read([ROUTE], 'k', 1);
    const pending = (await store.inboxes.waitingByRoute([ROUTE], 'k')).get(ROUTE);
    expect([items[0].event.payload, pending]).toEqual([{ n: 0 }, 2]);
    await store.inboxes.acknowledge('k', items);
    expect(await store.inboxes.list([ROUTE])).toEqual([{ key: 'k', pending: 1 }]);
    expect(await store.operator.discard({}, 2000)).toBe(3);
    expect((await store.records.backlog()).routes).toEqual([]);
  });

  test("a stale apply is refused, and a removal takes only that node's cursor and memory", async () => {
    const { store, revision } = await wired();
    await store.events.appendPolled(SOURCE, [aNewEvent()], undefined, { scope: 's', position: { page: 1 } });
    await expect(store.events.appendPolled(SOURCE, [aNewEvent()], undefined, { scope: 's' })).rejects.toThrow('moved');
    const keys = [`${ROUTE}:a`, `${ROUTE}0:a`, `${ROUTE}:-Z`];
    await route(store, undefined, { memories: new Map(keys.map((key) => [key, { value: 1, until: 9000 }])) });
    await store.operator.pause([ROUTE], true, 1000);
    expect(await store.records.backlog()).toMatchObject({ unrouted: 0, cursors: ['in'], paused: ['route.main'] });

    const next = await apply(store, revision, { remove: ['route.main', 'source.in'] });
    await expect(apply(store, revision, {})).rejects.toMatchObject({ code: 'stale-plan' });
    expect(await store.records.backlog()).toMatchObject({ cursors: [], paused: [], routes: [{ queued: 0, dead: 1 }] });
    expect([...(await store.routing.recall(keys)).keys()]).toEqual([`${ROUTE}0:a`]);
    expect(await store.revisions.latest()).toEqual(next);
    expect(await store.records.graphAt({ serial: 1 })).toEqual(revision.graph);
    expect((await store.records.history({ limit: 9 })).map(({ serial }) => serial)).toEqual([2, 1]);
  });

  test('a backlog too large for one transaction follows its route, across a restart, and none is lost', async () => {
    const { store, revision, location } = await wired();
    await store.events.append(range(5000).map((n) => aNewEvent({ n })));
    for (const _ of range(5)) await route(store);
    const relief = { ...NODES[1], name: 'relief' };
    const moved = await apply(store, revision, { put: [relief, { ...NODES[2], then: { actor: 'relief' } }] });
    await store.close();

    const reopened = await open(location);
    const queuedFor = async (actor) =>
      (await reopened.records.queue({ actor, states: ['queued'], limit: 9999 })).length;
    expect([await queuedFor('agent'), await queuedFor('relief'), await due(reopened)]).toEqual([3000, 2000, []]);
    await apply(reopened, moved, { remove: ['route.main'] });
    expect([await queuedFor('agent'), await queuedFor('relief')]).toEqual([0, 3000]);
    await reopened.operator.finishHandovers();
    expect((await reopened.records.backlog()).routes).toMatchObject([{ actor: 'relief', queued: 0, dead: 5000 }]);
  });

  test('a store too large to scan between requests gives the same answers', async () => {
    const { store } = await wired();
    await store.events.append(range(40).map((n) => aNewEvent({ n, text: 'x'.repeat(2 ** 20) })));
    while ((await store.records.backlog()).unrouted > 0) await route(store);
    expect((await store.records.backlog()).routes).toMatchObject([{ route: 'main', queued: 40, oldestAt: 1000 }]);
    expect(await store.records.queue({ route: 'main', limit: 3 })).toHaveLength(3);
    expect(await store.records.events({ route: 'main', limit: 1 })).toMatchObject([{ event: { payload: { n: 39 } } }]);
    await expect(store.database.scan('SELECT * FROM nowhere')).rejects.toThrow('nowhere');
  });

  test('history is found by every filter, and retention takes only what is finished', async () => {
    const { store } = await wired();
    await store.events.append(range(3).map((n) => aNewEvent({ n }, { at: 1000 + n })));
    await route(store);
    await store.events.append([aNewEvent({ n: 3 }, { at: 1003, delivery: { id: 'd', until: 1002 } })]);
    const found = async (query) =>
      (await store.records.events({ limit: 9, ...query })).map(({ event }) => event.payload.n);
    expect(await found({ source: 'in', type: 'resource.changed' })).toEqual([3, 2, 1, 0]);
    expect(await found({ route: 'main', actor: 'agent', since: 1001, after: 0 })).toEqual([1, 2]);
    expect(await found({ until: 1001, limit: 1 })).toEqual([1]);
    const [first, second] = await due(store);
    expect(await store.events.cause(first.id)).toMatchObject({ route: ROUTE, hops: 1 });
    await settle(store, first, 'delivered');
    await settle(store, second, 'dead');
    for await (const _step of prune(store.database, 9000, 9000));
    expect(await found({})).toEqual([3, 2, 1]);
    expect(await store.database.all('SELECT key FROM memories')).toEqual([]);
  });

  test('a token is found by its hash until it is removed', async () => {
    const { tokens } = await open(await locate());
    const token = { name: 'ci', role: 'read', createdAt: 1_900_000_000_000 };
    expect([await tokens.add(token, 'h'), await tokens.add(token, 'other')]).toEqual([true, false]);
    expect([await tokens.list(), await tokens.find('h')]).toEqual([[token], token]);
    expect([await tokens.remove('ci'), await tokens.find('h')]).toEqual([token, undefined]);
  });
}
