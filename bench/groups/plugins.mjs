// One workload for each transform, wake mode and logger.
import { createServer } from 'node:net';
import { throughput } from '../lib/traffic.mjs';
import { eventually, Sink, serve } from '../lib/wire.mjs';

const through = (name, what, { least, ...options } = {}) => ({
  [name]: throughput(what, { routes: 25, transforms: [name], ...options }, least),
});

export const transforms = {
  title: 'Transforms',
  workloads: {
    ...through('filter', 'A regular expression and an exclusion'),
    ...through('jq', 'A filter in jq', { least: 0.3 }),
    ...through('dedup', 'Every event is new, and is remembered'),
    ...through('enrich', 'One field set and one copied'),
    ...through('injection-scanner', 'The built-in rules'),
    ...through('rate-limit', '10,000 keys, none over its limit'),
    ...through('agent-gate', 'The gate is open', { events: 2000 }),
    ...through('script', 'A shell script for each event', { events: 500 }),
  },
};

async function drainInbox(daemon, sink) {
  await eventually('the inbox to empty', async () => {
    const { events, remaining, receipt } = await daemon.call('inboxRead', { key: 'desk', limit: 1000 });
    sink.note(JSON.stringify(events));
    await daemon.call('inboxAcknowledge', { receipt });
    return remaining === 0;
  });
}

const key = '{{payload.author.login}}';

export const wakes = {
  title: 'Wake modes',
  workloads: {
    keyed: throughput('`each`, in order within 89 keys', { route: { wake: { key } } }),
    budget: throughput('`each`, counted against a budget', { route: { wake: { budget: '100000/1h' } } }),
    batch: throughput('89 keys with a cooldown of 100 ms', {
      route: { wake: { mode: 'batch', key, cooldown: '100ms' } },
      window: Infinity,
    }),
    digest: throughput('89 keys, collected and then run', {
      route: { wake: { mode: 'digest', key } },
      collect: (daemon) => daemon.call('run', { route: 'route-0' }),
    }),
    inbox: throughput('Collected, then drained 1,000 at a time', {
      route: { then: { actor: 'agent', config: { inbox: true, session_key: 'desk' } } },
      collect: drainInbox,
    }),
  },
};

const logging = (type, what, configure) =>
  throughput(what, async (scope) => ({ loggers: [{ name: 'log', type, config: await configure(scope) }] }));

export const loggers = {
  title: 'Loggers',
  workloads: {
    console: logging('console', 'To a pipe', () => ({})),
    file: logging('file', 'JSON Lines', () => ({ path: '~/events.log' })),
    otel: logging('otel', 'OTLP as JSON over HTTP', async (scope) => ({ endpoint: (await Sink.open(scope)).url })),
    syslog: logging('syslog', 'Over TCP', async (scope) => {
      const server = createServer((socket) => socket.on('error', () => {}).resume());
      return { transport: 'tcp', port: await serve(scope, server) };
    }),
  },
};
