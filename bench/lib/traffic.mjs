// Measures how fast events get from a sender to an actor, through the daemon or through the relay.
import { projectOf, tickets } from './inputs.mjs';
import { Project, startRelay } from './programs.mjs';
import { inScope } from './scope.mjs';
import { median, QUICK, sized } from './size.mjs';
import { post, Sink } from './wire.mjs';

export const DAEMON_MB = 200;
const EVENTS = 20_000;
/** The sender waits for the actor, so that the rate is one that could be kept up. */
const ON_THEIR_WAY = 512;

/** A fifth as many again go first, unmeasured, while the code is compiled. */
const withWarmUp = (events) => Math.ceil(events * 1.2);

/**
 * With `collect`, events gather until they are all posted, and it then makes them arrive. `other` reads the CPU time of
 * some program besides the server.
 */
async function flow(server, sink, request, { events, window = ON_THEIR_WAY, collect, other = () => 0 }) {
  const isEarly = (n) => !collect && n - sink.count > window;
  const move = async (from, to) => {
    await post(server.port, request, { from, to, isEarly, connections: Math.min(64, window) });
    await collect?.(server, sink);
    return sink.reach(to);
  };
  const total = withWarmUp(events);
  await move(0, total - events);
  const began = performance.now();
  const cpuBefore = server.cpuMs;
  const otherBefore = other();
  const ended = await move(total - events, total);
  const [cpuUs, otherUs] = [server.cpuMs - cpuBefore, other() - otherBefore].map((ms) => (ms * 1000) / events);
  return { rate: (events * 1000) / (ended - began), cpuUs, otherUs };
}

/** The relay's events a second. */
export function relayRate(request = tickets(), { events = sized(EVENTS, 50), window } = {}) {
  return inScope(async (scope) => {
    const sink = await Sink.open(scope, withWarmUp(events));
    return (await flow(await startRelay(scope, sink.url), sink, request, { events, window })).rate;
  });
}

/** For `group.once`: the baseline of every workload whose events are of the usual size. */
export async function usualRelay() {
  const rates = [];
  while (rates.length < sized(3, 1)) rates.push(await relayRate());
  return ['relay', median(rates)];
}

/** Starts a daemon whose actor is a sink for `events` events. */
export async function startWired(scope, events, { files, env, ...shape }) {
  const sink = await Sink.open(scope, events);
  const routes = QUICK ? Math.min(shape.routes ?? 1, 30) : shape.routes;
  const written = { ...projectOf({ ...shape, routes, url: sink.url }), ...files };
  const project = new Project(scope, written, env);
  return { sink, project, routes, files: written, daemon: await project.start() };
}

/** The daemon's events a second and CPU time an event. The rest of `options` shapes the project. */
export async function daemonRate(scope, options) {
  const { events: full = EVENTS, bytes, window, request, collect, other, ...shape } = options;
  const events = sized(full, 10);
  const { sink, daemon, routes } = await startWired(scope, withWarmUp(events), shape);
  const requests = request ?? tickets({ routes, bytes });
  return { ...(await flow(daemon, sink, requests, { events, window, collect, other })), peakMb: daemon.peakMb };
}

/** A workload. `options` are those of `daemonRate`, or make them from the scope. `least` is a share of the relay. */
export function throughput(what, options, least) {
  return async (scope, group) => {
    const own = typeof options === 'function' ? await options(scope) : options;
    const baseline = own.bytes
      ? ['relay', await relayRate(tickets(own), { events: sized(own.events, 10), window: own.window })]
      : await group.once(usualRelay);
    const { rate, cpuUs, peakMb } = await daemonRate(scope, own);
    const target = least && { leastRatio: least };
    return { what, value: rate, unit: 'events/s', baseline, target, cpuUs, peakMb, mostMb: DAEMON_MB };
  };
}
