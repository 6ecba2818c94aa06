// Holds what the senders were told, what the actor saw and what the store says against each other.
import { expect } from 'vitest';
import { groupBy } from '../../src/base/collections';

const ALWAYS = ['batch', 'deduped', 'digest', 'each', 'keyed'];
const FOR_RARE = ['budget', 'inbox', 'scripted'];
const isEdition = (route) => route.startsWith('edition-');

/** Call it once the faults and the senders have stopped. */
export async function checkTally(api, traffic, sink) {
  const drained = await drainInboxes(api, sink);
  await expect
    .poll(async () => {
      const { unrouted, routes } = await api.backlog();
      const open = routes.filter(
        ({ route, pending, held, waiting, queued }) => route !== 'ticks' && pending + held + waiting + queued > 0,
      );
      return { unrouted, open };
    })
    .toEqual({ unrouted: 0, open: [] });
  const records = [];
  for (let page = await api.events({ after: 0, limit: 500 }); page.length > 0; ) {
    records.push(...page);
    page = await api.events({ after: page.at(-1).seq, limit: 500 });
  }
  const { in: events, clock: ticks } = Object.fromEntries(groupBy(records, ({ source }) => source));
  const wakes = groupBy(sink.requests, ({ key }) => key);

  expect([...traffic.statuses].filter((status) => status !== 200 && status !== 503)).toEqual([]);
  expect(idsOf(events.map(({ event }) => event)), 'stored once each').toEqual(idsOf(traffic.acknowledged));
  const rare = traffic.acknowledged.filter(({ payload }) => payload.rare);
  expect(idsOf(drained), 'drained once each').toEqual(idsOf(rare));
  for (const [key, tries] of wakes) expect(new Set(tries.map(({ text }) => text)).size, `bodies of ${key}`).toBe(1);
  for (const record of events) checkEvent(record, wakes);
  checkNoWakeIsUnknown(records, wakes);
  for (const route of ['keyed', 'batch']) checkOrder(route, events, sink.requests);

  const passed = events.filter(({ outcomes }) => outcomes.some(({ route, wake }) => route === 'deduped' && wake));
  const groupsOf = (some) => some.map(({ event }) => event.payload.group).sort();
  expect(groupsOf(passed), 'one for each group').toEqual([...new Set(groupsOf(events))]);
  const times = ticks.map(({ event }) => event.payload.scheduled_at);
  expect(times, 'each tick once').toEqual([...new Set(times)]);
  return { events: events.length, ticks: ticks.length, wakes: wakes.size, requests: sink.requests.length };
}

const idsOf = (events) => events.map(({ id }) => id).sort();

function eventsIn({ text }) {
  const { event, events = [event] } = JSON.parse(text);
  return events;
}

const isNotice = ({ payload }) => payload.kind === 'inbox.notification';

/** As the actor would, once it has been told of each. */
async function drainInboxes(api, sink) {
  const drained = [];
  for (const { key } of await api.inboxes()) {
    const notices = () =>
      sink.requests.flatMap((request) => (request.accepted ? eventsIn(request) : [])).filter(isNotice);
    await expect.poll(() => notices().map(({ payload }) => payload.session_key)).toContain(key);
    const { events, receipt } = await api.inboxRead({ key, limit: 10_000 });
    await api.inboxAcknowledge({ receipt });
    drained.push(...events);
  }
  return drained;
}

/** It met one revision's routes, and on each it was delivered or is visibly at rest. */
function checkEvent({ event, serial, outcomes }, wakes) {
  const about = JSON.stringify({ event, serial, outcomes });
  const routes = outcomes.map(({ route }) => route);
  const editions = routes.filter(isEdition);
  expect(editions, about).toHaveLength(1);
  expect(routes.sort(), about).toEqual([...ALWAYS, ...editions, ...(event.payload.rare ? FOR_RARE : [])].sort());
  for (const { route, state, wake, serial: judgedBy } of outcomes) {
    expect(judgedBy, about).toBe(serial);
    if ((route === 'deduped' && state === 'dropped') || (route === 'inbox' && state === 'drained')) continue;
    if (isEdition(route) && wake.state === 'dead' && wake.reason) continue;
    expect(wake?.state, about).toBe('delivered');
    const arrival = wakes.get(wake.id)?.find(({ accepted }) => accepted);
    expect(arrival && idsOf(eventsIn(arrival)), about).toContain(event.id);
    if (route === 'each' || route === 'keyed')
      expect(JSON.parse(arrival.text).launch_prompt, about).toBe(editions[0].replace('-', ' '));
  }
}

/** A digest that fired twice, or a repeat under another key, would be a wake that the store does not account for. */
function checkNoWakeIsUnknown(records, wakes) {
  const carried = groupBy(
    records.flatMap(({ event, outcomes }) =>
      outcomes.flatMap(({ wake }) => (wake ? { id: event.id, wake: wake.id } : [])),
    ),
    ({ wake }) => wake,
  );
  for (const [key, [first]] of wakes) {
    // The clock still ticks, and a notice carries no stored event.
    if (eventsIn(first)[0].source !== 'clock' && !isNotice(eventsIn(first)[0]))
      expect(idsOf(eventsIn(first)), key).toEqual(idsOf(carried.get(key) ?? []));
  }
}

/** No event of a sender was sent before the actor had accepted the one before it. */
function checkOrder(name, events, requests) {
  const keys = new Set(events.map(({ outcomes }) => outcomes.find(({ route }) => route === name).wake.id));
  const nextOf = new Map();
  for (const request of requests.filter(({ key }) => keys.has(key))) {
    const payloads = eventsIn(request).map(({ payload }) => payload);
    const [{ sender, n: first }] = payloads;
    const next = nextOf.get(sender) ?? 0;
    expect(first, `${name}: sender ${sender}`).toBeLessThanOrEqual(next);
    expect(payloads.map(({ n }) => n)).toEqual(payloads.map((_, index) => first + index));
    if (request.accepted) nextOf.set(sender, Math.max(next, first + payloads.length));
  }
}
