import { isDeepStrictEqual } from 'node:util';
import { UserError } from '../base/errors';
import { didYouMean } from '../base/suggest';
import type { Compilation } from '../compiler/compile';
import type { DaemonStatus } from '../control/api';
import { Variables } from '../control/environment';
import { findNode, type Graph, nodesOf } from '../graph/graph';
import type { EventRecord, OutcomeRecord, Records } from '../graph/records';
import type { RouteSpec } from '../graph/specs';
import { examineHere } from './compile';
import { findDaemon } from './connect';
import { findEvent } from './events';
import type { Host } from './host';
import { distanceOf, type Miss, missFinder, placeIn } from './misses';
import { findPlace } from './place';
import { withRecords } from './records';

export interface RouteStory {
  route: string;
  actor: string;
  place?: string;
  /** The YAML no longer has the route's `when` as that revision had it. */
  editedSince: boolean;
  /** Present if it matched. */
  outcome?: OutcomeRecord;
  misses: Miss[];
  /** What keeps it from the actor at this moment, and when that ends if that is known. */
  obstacle?: { reason: string; until?: number };
}

export interface Story {
  now: number;
  /** Without its payload. */
  record: EventRecord;
  /** Those that matched, then the nearest misses. */
  routes: RouteStory[];
  /** Further routes on its source that did not match. */
  omitted: number;
  /** The events of its trace, oldest first, if it is not the only one. */
  trace: EventRecord[];
  running: boolean;
}

export interface WhyQuery {
  /** With none, the latest event; with `route`, the latest from one of its sources. */
  id?: string;
  route?: string;
}

const MISSES_SHOWN = 10;
const TRACE_SHOWN = 50;

export async function explainEvent(host: Host, query: WhyQuery): Promise<Story> {
  const daemon = await (await findDaemon(host))?.status();
  return withRecords(host, async (records) => {
    const record =
      query.id === undefined ? await latestEvent(records, query.route, daemon) : await findEvent(records, query.id);
    const graph = record.serial === undefined ? undefined : await records.graphAt({ serial: record.serial });
    const all = graph ? storiesOf(host, record, graph) : [];
    const chosen = query.route === undefined ? all : [storyOf(all, query.route, record)];
    const routes = chosen.slice(0, record.outcomes.length + MISSES_SHOWN);
    await addObstacles(records, record, routes, daemon);
    if (graph && routes.length > 0 && findPlace(host).manifest) addPlaces(await examineHere(host), graph, routes);
    const trace = await records.events({ id: record.event.trace_id, limit: TRACE_SHOWN, brief: true });
    return {
      now: daemon?.now ?? host.clock.now(),
      record: { ...record, event: { ...record.event, payload: undefined } },
      routes,
      omitted: chosen.length - routes.length,
      trace: trace.length > 1 ? trace.reverse() : [],
      running: daemon !== undefined,
    };
  });
}

async function latestEvent(
  records: Records,
  route: string | undefined,
  daemon: DaemonStatus | undefined,
): Promise<EventRecord> {
  const sources = route === undefined ? undefined : (await appliedRoute(records, route)).when.source;
  const latest = await Promise.all((sources ?? [undefined]).map((source) => records.events({ source, limit: 1 })));
  const [record] = latest.flat().sort((a, b) => b.seq - a.seq);
  if (record) return record;
  const clues = (daemon?.sources ?? []).flatMap(({ name, lastRefusal, lastError }) => {
    if (sources && !sources.includes(name)) return [];
    return lastError
      ? `${name} is failing: ${lastError}`
      : lastRefusal
        ? `${name} refused a request: ${lastRefusal.reason}`
        : [];
  });
  const help = daemon ? [...clues, 'Run "orgloop doctor".'].join('\n') : 'The daemon is not running.';
  throw new UserError('no-events', `No event has been stored${sources ? ` from ${sources.join(' or ')}` : ''}`, help);
}

async function appliedRoute(records: Records, name: string): Promise<RouteSpec> {
  const [latest] = await records.history({ limit: 1 });
  const graph = latest && (await records.graphAt(latest));
  const route = graph && findNode(graph, 'route', name);
  if (route) return route;
  const guess =
    graph &&
    didYouMean(
      name,
      nodesOf(graph, 'route').map((each) => each.name),
    );
  throw new UserError(
    'unknown-route',
    `The applied revision has no route named "${name}"`,
    guess ?? 'If it is new, apply it first.',
  );
}

function storiesOf(host: Host, { event, outcomes }: EventRecord, graph: Graph): RouteStory[] {
  const { lookup } = new Variables(host.env, findPlace(host).dir);
  const matched = new Set(outcomes.map(({ route }) => route));
  // A route that has been moved since is here under its old name too, with nothing against it.
  const isMoved = outcomes.some(({ route }) => !findNode(graph, 'route', route));
  const missed = nodesOf(graph, 'route')
    .filter(({ name, when }) => when.source.includes(event.source) && !matched.has(name))
    .map((spec) => ({
      route: spec.name,
      actor: spec.then.actor,
      editedSince: false,
      misses: missFinder(spec, lookup)(event),
    }))
    .filter(({ misses }) => misses.length > 0 || !isMoved);
  return [
    ...outcomes.map((outcome) => ({
      route: outcome.route,
      actor: outcome.wake?.actor ?? outcome.actor,
      editedSince: false,
      outcome,
      misses: [],
    })),
    ...missed.sort((a, b) => distanceOf(a.misses) - distanceOf(b.misses)),
  ];
}

function storyOf(all: RouteStory[], route: string, { event, serial }: EventRecord): RouteStory {
  const story = all.find((each) => each.route === route);
  if (story) return story;
  const when = serial === undefined ? 'It has not been routed yet.' : `It was routed by revision ${serial}.`;
  const guess = didYouMean(
    route,
    all.map((each) => each.route),
  );
  throw new UserError(
    'unknown-route',
    `No route named "${route}" listened to ${event.source} when ${event.id} came`,
    guess ?? when,
  );
}

async function addObstacles(
  records: Records,
  { event }: EventRecord,
  stories: RouteStory[],
  daemon: DaemonStatus | undefined,
): Promise<void> {
  const open = stories.filter(({ outcome }) => outcome?.state === 'waiting' || outcome?.wake?.state === 'queued');
  if (open.length === 0) return;
  const [{ paused, routes }, items] = await Promise.all([
    records.backlog(),
    records.queue({ ids: [event.id], states: ['waiting'], limit: 1000 }),
  ]);
  for (const story of open) {
    const { route, actor, outcome } = story;
    const pause = paused.find((address) => address === `route.${route}` || address === `actor.${actor}`);
    const health = daemon?.actors.find(({ name }) => name === actor);
    const [budgetFreeAt, dueAt] = [
      routes.find((each) => each.route === route)?.budgetFreeAt,
      items.find((each) => each.route === route)?.dueAt,
    ];
    if (!daemon) story.obstacle = { reason: 'the daemon is not running' };
    else if (outcome?.state === 'waiting') {
      if (budgetFreeAt) story.obstacle = { reason: "the route's budget is spent", until: budgetFreeAt };
      else
        story.obstacle = dueAt
          ? { reason: 'its batch, digest or inbox is not due', until: dueAt }
          : { reason: `it waits for "orgloop run ${route}"` };
    } else if (pause) story.obstacle = { reason: `${pause} is paused; "orgloop resume ${pause}" ends that` };
    else if (outcome?.wake?.dueAt === undefined)
      story.obstacle = { reason: 'an earlier wake with its key has not finished' };
    else if (health?.blockedUntil) {
      story.obstacle = {
        reason: `${actor} ${health.breakerOpen ? 'keeps failing' : 'asked for a pause'} (${health.lastError})`,
        until: health.blockedUntil,
      };
    } else if (health && health.inFlight >= health.concurrency)
      story.obstacle = { reason: `${actor} is busy with ${health.inFlight} at once, this one perhaps among them` };
  }
}

function addPlaces(compilation: Compilation, then: Graph, stories: RouteStory[]): void {
  for (const story of stories) {
    const [before, now] = [then, compilation.graph].map((graph) => findNode(graph, 'route', story.route)?.when);
    story.editedSince = before !== undefined && !isDeepStrictEqual(before, now && JSON.parse(JSON.stringify(now)));
    if (now) story.place = placeIn(compilation, story.route);
    if (!story.editedSince) for (const miss of story.misses) miss.place = placeIn(compilation, story.route, miss.rule);
  }
}
