import { startPostgres } from '../../scripts/lib/postgres.mjs';
import { editOf, PIPELINE, tickets } from '../lib/inputs.mjs';
import { againstBareNode, childrenOf, cpuMsOf, startRelay } from '../lib/programs.mjs';
import { percentile, sized } from '../lib/size.mjs';
import { DAEMON_MB, daemonRate, startWired, throughput, usualRelay } from '../lib/traffic.mjs';
import { longestWaitDuring, paced, post, Sink } from '../lib/wire.mjs';

const FILE_LOGGER = [{ name: 'audit', type: 'file', config: { path: '~/audit.log' } }];

async function drain(scope, group) {
  const baseline = await group.once(usualRelay);
  const events = sized(30_000, 20);
  const { sink, daemon } = await startWired(scope, events, {});
  await daemon.call('pause', { address: 'actor.agent', paused: true });
  await post(daemon.port, tickets(), { to: events });
  const began = performance.now();
  await daemon.call('pause', { address: 'actor.agent', paused: false });
  const value = (events * 1000) / ((await sink.reach(events)) - began);
  const memory = { peakMb: daemon.peakMb, mostMb: DAEMON_MB };
  return { what: 'A backlog of 30,000, once its actor is resumed', value, unit: 'events/s', baseline, ...memory };
}

async function latency(scope) {
  const [warm, events] = sized([1000, 4000], [5, 20]);
  const p99 = async ({ port }, sink) => {
    const sent = [];
    const onReply = (n, sentAt) => sent.push([n, sentAt]);
    await post(port, tickets(), { to: events, connections: 32, isEarly: paced(500), onReply });
    await sink.reach(events);
    const delays = sent.filter(([n]) => n >= warm).map(([n, sentAt]) => sink.arrivals[n] - sentAt);
    return percentile(delays, 0.99);
  };
  const relaySink = await Sink.open(scope, events);
  const baseline = ['relay', await p99(await startRelay(scope, relaySink.url), relaySink)];
  const { sink, daemon } = await startWired(scope, events, {});
  const what = 'Post to arrival at 500 events a second, p99';
  return { what, value: await p99(daemon, sink), unit: 'ms', baseline, target: { most: 15 } };
}

async function applyLarge(scope) {
  const { project, files, daemon, routes } = await startWired(scope, 0, { routes: 10_000, transforms: PIPELINE });
  const request = tickets({ routes });
  await post(daemon.port, request, { to: sized(2000, 5) });
  let applying;
  const longest = await longestWaitDuring(daemon.port, request, async () => {
    applying = await againstBareNode((round) => {
      project.write(editOf(files, round));
      return project.run('apply --auto-approve');
    }, 5);
  });
  const memory = { peakMb: daemon.peakMb, mostMb: DAEMON_MB };
  return [
    { what: '`apply` of one changed route among 10,000', ...applying, target: { most: 1000 } },
    { what: 'Longest wait of a request meanwhile', value: longest, unit: 'ms', target: { most: 100 }, ...memory },
  ];
}

/** The server runs on the same cores. Its processes are its first one's children. */
async function postgres(scope, group) {
  const server = await startPostgres();
  scope.defer(server.remove);
  const cpuMs = () => [server.pid, ...childrenOf(server.pid)].reduce((sum, pid) => sum + cpuMsOf(pid), 0);
  const baseline = await group.once(usualRelay);
  const { rate, cpuUs, otherUs, peakMb } = await daemonRate(scope, {
    env: { ORGLOOP_STORE: server.url },
    other: cpuMs,
  });
  const cost = { cpuUs, peakMb, mostMb: DAEMON_MB };
  return [
    { what: '1 route, on PostgreSQL', value: rate, unit: 'events/s', baseline, target: { leastRatio: 0.2 }, ...cost },
    { what: "The database's CPU time for each event", value: otherUs, unit: 'µs', baseline: ['daemon', cpuUs] },
  ];
}

export const daemon = {
  title: 'The daemon',
  workloads: {
    'one-route': throughput('1 route', {}, 0.5),
    wide: throughput('5,000 routes on one source', { routes: 5000 }, 0.5),
    lists: throughput('5,000 routes, each with a list of 8 values', { routes: 5000, shape: 'list' }),
    globs: throughput('5,000 routes, each with a glob in `kinds`', { routes: 5000, shape: 'glob' }),
    pipeline: throughput(
      'Filter, dedup, enrich and the file logger',
      { routes: 25, transforms: PIPELINE, loggers: FILE_LOGGER },
      0.35,
    ),
    'payload-1kb': throughput('Payloads of 1 KB', { bytes: 1024, events: 20_000 }),
    'payload-1mb': throughput('Payloads of 1 MB', { bytes: 1024 * 1024, events: 200, window: 8 }),
    postgres,
    drain,
    latency,
    'apply-large': applyLarge,
  },
};
