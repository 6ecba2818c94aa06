// One run of a million events, whose store the other workloads go on to use, in this order. Each event meets three
// routes: it is delivered on one, queued for a paused actor on another, and waits in a digest on the third.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tickets } from '../lib/inputs.mjs';
import { againstBareNode } from '../lib/programs.mjs';
import { inScope } from '../lib/scope.mjs';
import { sized } from '../lib/size.mjs';
import { DAEMON_MB, startWired, usualRelay } from '../lib/traffic.mjs';
import { eventually, longestWaitDuring, post, Sink } from '../lib/wire.mjs';

const EVENTS = sized(1_000_000, 200);
const TENTH = EVENTS / 10;
const TURN = TENTH / 10;
const LONG = { everyMs: 250, patienceMs: 600_000 };
/** Meets no route, so that it adds nothing to the queues. */
const unmatched = () => ({ body: '{}' });

function backlogRoutes(actor) {
  const when = { source: 'inbound', filter: { 'payload.team': 'team-0' } };
  const digest = {
    name: 'digest',
    when,
    then: { actor: 'agent' },
    wake: { mode: 'digest', key: '{{payload.ticket}}' },
  };
  return { 'routes/backlog.yaml': { routes: [digest, ...(actor ? [{ name: 'parked', when, then: { actor } }] : [])] } };
}

async function startEmpty(scope) {
  const { url } = await Sink.open(scope);
  const away = { actors: ['away', 'relief'].map((id) => ({ id, connector: 'webhook', config: { url } })) };
  const files = { ...backlogRoutes('away'), 'actors/away.yaml': away };
  const state = await startWired(scope, EVENTS, { routes: 2, files });
  for (const { id } of away.actors) await state.daemon.call('pause', { address: `actor.${id}`, paused: true });
  return state;
}

/** The milliseconds that these events take. */
async function send({ daemon, sink }, from, count) {
  const began = performance.now();
  await post(daemon.port, tickets(), { from, to: from + count, isEarly: (n) => n - sink.count > 512 });
  return (await sink.reach(from + count)) - began;
}

/** A machine's speed drifts by more than a tenth in two minutes, so the last tenth takes turns with a new daemon's first. */
async function fill(scope) {
  const state = await startEmpty(scope);
  const ms = { before: await send(state, 0, EVENTS - TENTH), first: 0, last: 0 };
  await inScope(async (own) => {
    const fresh = await startEmpty(own);
    for (let from = 0; from < TENTH; from += TURN) {
      ms.first += await send(fresh, from, TURN);
      ms.last += await send(state, EVENTS - TENTH + from, TURN);
    }
  });
  const [{ event }] = await state.daemon.call('events', { after: EVENTS / 2, limit: 1 });
  return { ...state, ms, eventId: event.id };
}

const onStore = (measure) => async (_scope, group) => measure(await group.once(fill), group);

async function run({ daemon, ms }, group) {
  const cost = { cpuUs: (daemon.cpuMs * 1000) / EVENTS, peakMb: daemon.peakMb, mostMb: DAEMON_MB };
  const unit = 'events/s';
  const target = { leastRatio: 0.9 };
  const overall = (EVENTS * 1000) / (ms.before + ms.last);
  const [first, last] = [ms.first, ms.last].map((each) => (TENTH * 1000) / each);
  return [
    { what: 'The whole run', value: overall, unit, baseline: await group.once(usualRelay), ...cost },
    { what: 'Its last tenth', value: last, unit, baseline: ['first tenth', first], target },
  ];
}

async function restart(state) {
  const timing = await againstBareNode(async () => {
    await state.daemon.kill();
    const began = performance.now();
    state.daemon = await state.project.start('--resume');
    await post(state.daemon.port, unmatched, { to: 1, connections: 1 });
    return { ms: performance.now() - began };
  }, 3);
  return { what: 'From `start --resume` after a kill to the first 200', ...timing, target: { most: 2000 } };
}

async function cpuShare({ daemon }, work) {
  const began = performance.now();
  const before = daemon.cpuMs;
  await work();
  return { value: (100 * (daemon.cpuMs - before)) / (performance.now() - began), unit: '% of a core' };
}

async function idle(state) {
  const share = await cpuShare(state, () => sleep(sized(5000, 10)));
  const what = 'Doing nothing, with a million events in 10,000 digests';
  return { what, ...share, target: { most: 1 }, peakMb: state.daemon.peakMb, mostMb: 250 };
}

/** `top` off a terminal makes the calls that open its screen, which are its costliest. */
async function top(state) {
  const share = await cpuShare(state, () => state.project.run('top'));
  return { what: "The daemon's work in the first second of `top`", ...share };
}

/** `work` gives its own figure. The longest wait of a sender meanwhile comes with it. */
async function whileServing({ daemon }, work) {
  let figure;
  const longest = await longestWaitDuring(daemon.port, unmatched, async () => {
    figure = await work();
  });
  const waited = { what: 'Longest wait of a request meanwhile', value: longest, unit: 'ms', target: { most: 100 } };
  return [figure, { ...waited, peakMb: daemon.peakMb, mostMb: DAEMON_MB }];
}

const asking = (line, most) =>
  onStore((state) =>
    whileServing(state, async () => {
      const timing = await againstBareNode(() => state.project.run(line.replace('ID', state.eventId)), 5);
      return { what: `\`${line}\``, ...timing, target: { most } };
    }),
  );

const askingOnTerminal = (lines, most) =>
  onStore(async ({ project, eventId }) => {
    const figures = [];
    for (const line of lines) {
      const timing = await againstBareNode(() => project.runOnTerminal(line.replace('ID', eventId)), 5);
      figures.push({ what: `\`${line}\` on a terminal`, ...timing, target: { most } });
    }
    return figures;
  });

/** The time of `act`, which resolves once its work is done. */
const acting = (what, act) =>
  onStore((state) =>
    whileServing(state, async () => {
      const began = performance.now();
      await act(state);
      return { what, value: (performance.now() - began) / 1000, unit: 's' };
    }),
  );

async function redirect({ project, daemon }) {
  project.write(backlogRoutes('relief'));
  await project.run('apply --auto-approve');
  const isMoved = async () => (await daemon.call('queue', { actor: 'away', limit: 1 })).length === 0;
  await eventually('the wakes to move', isMoved, LONG);
}

async function retention(state) {
  const { project, files, daemon } = state;
  const sizeMb = () => statSync(join(project.dir, '.orgloop/orgloop.db')).size / 2 ** 20;
  await daemon.call('discard');
  const before = sizeMb();
  const began = performance.now();
  return whileServing(state, async () => {
    project.write({ 'orgloop.yaml': { ...files['orgloop.yaml'], defaults: { event_retention: '1s' } } });
    await project.run('apply --auto-approve');
    const isGone = async () => (await daemon.call('events', { before: EVENTS, limit: 1 })).length === 0;
    await eventually(
      'the space to come back',
      async () => (await isGone()) && sizeMb() < Math.max(before / 50, 5),
      LONG,
    );
    const what = `The database after ${Math.round((performance.now() - began) / 1000)} s of retention`;
    return { what, value: sizeMb(), unit: 'MB', baseline: ['before', before] };
  });
}

export const million = {
  title: 'A million events',
  workloads: {
    'million-run': onStore(run),
    restart: onStore(restart),
    idle: onStore(idle),
    'million-status': asking('status', 300),
    'million-why': asking('why ID', 300),
    'million-logs': asking('logs --event ID', 300),
    'million-terminal': askingOnTerminal(['status', 'why ID', 'logs --event ID'], 300),
    'million-queue': asking('queue list'),
    'million-search': asking('events list --route route-1'),
    top: onStore(top),
    'million-retry': acting('`queue retry` over a million queued wakes, none failed', ({ project }) =>
      project.run('queue retry --route parked'),
    ),
    'million-apply': acting('An `apply` that hands a million queued wakes to another actor', redirect),
    'million-discard': acting('Discarding a million wakes and a million waiting events', ({ daemon }) =>
      daemon.call('discard'),
    ),
    retention: onStore(retention),
  },
};
