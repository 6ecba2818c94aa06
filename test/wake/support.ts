import { startServer } from '../support/http';

export const MINUTE = 60_000;

/** A project in which each route has an actor of its own name and, unless it says otherwise, such a source. */
export function projectOf(receiver, routes, more = {}) {
  const sources = new Set(Object.entries(routes).map(([name, { when }]) => when?.source ?? name));
  return {
    'orgloop.yaml': {
      sources: [...sources].map((id) => ({ id, connector: 'webhook' })),
      actors: Object.keys(routes).map((id) => ({ id, connector: 'webhook', config: { url: `${receiver.url}/${id}` } })),
      routes: Object.entries(routes).map(([name, { when, then, ...rest }]) => {
        return { name, when: { source: name, ...when }, then: { actor: name, ...then }, ...rest };
      }),
      ...more,
    },
  };
}

/** `wakes(actor)` gives the `n` of each event in each wake that the actor has taken, a repeated wake only once. */
export async function startReceiver(respond?) {
  const server = await startServer(respond);
  const bodies = (actor) => {
    const taken = server.requests.filter(({ url, status }) => url === `/${actor}` && status === 200);
    return [...new Map(taken.map(({ headers, json }) => [headers['idempotency-key'], json])).values()];
  };
  const wakes = (actor) => bodies(actor).map(({ event, events = [event] }) => events.map(({ payload }) => payload.n));
  return Object.assign(server, { bodies, wakes });
}

/** Posts one event for each `n`, in order. */
export async function postAll(project, source, ns, more = {}) {
  for (const n of ns) await project.post(source, { n, ...more });
}

/** Moves a clocked project's time, once all that came before has been dealt with. */
export async function pass(project, ms) {
  await project.settle();
  project.clock.advance(ms);
  await project.settle();
}

/** By route, its wakes as the store has them, oldest first. */
export async function storedWakes(project) {
  const routes = {};
  for (const { event, outcomes } of await project.api().events({ after: 0, limit: 100_000 })) {
    for (const { route, wake } of outcomes.filter((outcome) => outcome.wake)) {
      routes[route] ??= new Map();
      routes[route].set(wake.id, { ...wake, ns: [...(routes[route].get(wake.id)?.ns ?? []), event.payload.n] });
    }
  }
  const inOrder = (wakes) => [...wakes.values()].sort((a, b) => a.createdAt - b.createdAt);
  return Object.fromEntries(Object.entries(routes).map(([route, wakes]) => [route, inOrder(wakes)]));
}
