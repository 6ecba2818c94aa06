/** A manifest with one webhook source `in`, one webhook actor `agent`, and the route `main` between them. */
export function wiring(url, { source = {}, actor = {}, route = {}, then = {}, ...rest } = {}) {
  return {
    'orgloop.yaml': {
      sources: [{ id: 'in', connector: 'webhook', ...source }],
      actors: [{ id: 'agent', connector: 'webhook', ...actor, config: { url, ...actor.config } }],
      routes: [{ name: 'main', when: { source: 'in' }, then: { actor: 'agent', ...then }, ...route }],
      ...rest,
    },
  };
}

export const range = (count, from = 0) => Array.from({ length: count }, (_, index) => from + index);

/** The distinct `payload.n` of what a server has accepted, in rising order. */
export const numbersAt = (server) =>
  [...new Set(server.accepted().map(({ event }) => event.payload.n))].sort((a, b) => a - b);

/** Keeps posting numbered events from several senders until `stop`, noting which were acknowledged. */
export function startTraffic(project, senders = 4) {
  const traffic = { acknowledged: [], refused: [], sent: 0 };
  let running = true;
  const loops = range(senders).map(async () => {
    while (running) {
      const n = traffic.sent++;
      const { status } = await project.post('in', { n }).catch(() => ({ status: 0 }));
      (status === 200 ? traffic.acknowledged : traffic.refused).push(n);
      // Paces the sender by the daemon itself, so that a slow machine gets less traffic.
      await fetch(`${project.url}/healthz`).then(
        (reply) => reply.text(),
        () => new Promise(setImmediate),
      );
    }
  });
  return Object.assign(traffic, {
    async stop() {
      running = false;
      await Promise.all(loops);
      return traffic.acknowledged.sort((a, b) => a - b);
    },
  });
}
