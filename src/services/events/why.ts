import { isDeepStrictEqual } from 'node:util';
import { distinct } from '../../base/collections';
import { UserError } from '../../base/errors';
import { shorten } from '../../base/text';
import type { Compilation } from '../../compiler/compile';
import type { DaemonStatus } from '../../control/api';
import { Variables } from '../../control/environment';
import { findNode, type Graph, nodesOf } from '../../graph/graph';
import type { Wait } from '../../graph/reason';
import type { EventRecord, OutcomeRecord } from '../../graph/records';
import type { RunRecord } from '../../graph/run';
import type { RouteSpec } from '../../graph/specs';
import { type HealthFinding, stallsWork } from '../../health/finding';
import { healthOf } from '../../health/health';
import { intakeFindingsSince } from '../../health/sources';
import type { NodeNames, Records } from '../../store/queries';
import { findDaemon } from '../daemon/connect';
import { describeWait } from '../health/quiet-source';
import type { Host } from '../host';
import { examineHere } from '../project/compile';
import { appliedGraph, refuseUnknown, withPatternsResolved } from '../project/known-names';
import { findPlace } from '../project/place';
import { withRecords } from '../state/records';
import { findEvent } from './events';
import { distanceOf, type Miss, missFinder, placeIn } from './misses';

export interface RouteExplanation {
  route: string;
  actor: string;
  place?: string;
  /** The YAML no longer has the route's `when` as that revision had it. */
  editedSince: boolean;
  /** Present if it matched. */
  outcome?: OutcomeRecord;
  misses: Miss[];
  /** It holds the event, and has been removed. */
  routeRemoved?: true;
  /** What keeps it from the actor at this moment, and when that ends if that is known. */
  obstacle?: Wait;
  /** The latest runs that its wake started, oldest first. */
  runs?: RunRecord[];
}

export interface Explanation {
  now: number;
  /** Without its payload. */
  record: EventRecord;
  /** Those that matched, then the nearest misses. */
  routes: RouteExplanation[];
  /** Further routes on its source that did not match. */
  omitted: number;
  /** Routes that the YAML has on its source, and that revision had not. */
  newer: string[];
  /** The latest event that the route asked about did match, if this is not it. */
  lastMatch?: EventRecord;
  /** What keeps this event from going on, or later ones from coming in. */
  findings: HealthFinding[];
  /** No event was named, so the one that was meant may never have come in. */
  isLatest: boolean;
  /** The events of its trace, oldest first, if it is not the only one. */
  trace: EventRecord[];
  running: boolean;
}

/** There is no event to explain. */
export interface NoEvent {
  now: number;
  running: boolean;
  /** Those of the route that was asked about. */
  sources?: string[];
  /** What may have kept events from coming in. */
  findings: HealthFinding[];
  /** For each source, how it waits for its first event. */
  waits: string[];
}

export interface WhyQuery {
  /** With none, the latest event; with `route`, the latest from one of its sources. */
  id?: string;
  route?: string;
}

const MISSES_SHOWN = 10;
const TRACE_SHOWN = 50;
const RUNS_SHOWN = 5;
/** Outcomes have no index by route, so the search for its last match covers only this many events. */
const LOOK_BACK = 20_000;

/** With `readsYaml`, it also says where each route is written, and what has been edited since. */
export async function explainEvent(
  host: Host,
  query: WhyQuery,
  { readsYaml }: { readsYaml: boolean },
): Promise<Explanation | NoEvent> {
  const daemon = await (await findDaemon(host))?.status();
  const now = daemon?.now ?? host.clock.now();
  const running = daemon !== undefined;
  const { findings } = healthOf(daemon, undefined);
  return withRecords(host, async (records): Promise<Explanation | NoEvent> => {
    const { route: named } = await withPatternsResolved<{ route?: NodeNames }>(records, { route: query.route });
    const applied = named === undefined || query.id !== undefined ? undefined : await appliedRoutes(records, named);
    const sources = applied && distinct(applied.flatMap(({ when }) => when.source));
    const intakeFindings = (since: number): HealthFinding[] =>
      daemon ? intakeFindingsSince(findings, daemon, since, sources) : [];
    const record = query.id === undefined ? await latestEvent(records, sources) : await findEvent(records, query.id);
    if (!record) return { now, running, sources, findings: intakeFindings(0), waits: waitsOf(daemon, sources) };
    const graph = record.serial === undefined ? undefined : await records.graphAt({ serial: record.serial });
    const all = graph ? explainRoutes(host, record, graph) : [];
    const chosen = named === undefined || !graph ? all : await pickRoutes(records, all, named, record);
    const routes = chosen.slice(0, record.outcomes.length + MISSES_SHOWN);
    await addObstacles(records, record, routes, daemon);
    await addRuns(records, routes);
    const compilation = readsYaml && graph && findPlace(host).manifest ? await examineHere(host) : undefined;
    if (graph && compilation) addPlaces(compilation, graph, routes);
    const trace = await records.events({ id: record.event.trace_id, limit: TRACE_SHOWN, brief: true });
    const [lastMatch] =
      applied && !routes.some(({ outcome }) => outcome)
        ? await records.events({ route: named, floor: record.seq - LOOK_BACK, limit: 1, brief: true })
        : [];
    const isLatest = query.id === undefined;
    const stalls = record.serial === undefined || record.outcomes.some(isUnfinished) ? findings.filter(stallsWork) : [];
    return {
      now,
      record: { ...record, event: { ...record.event, payload: undefined } },
      routes,
      omitted: chosen.length - routes.length,
      newer: graph && compilation && query.route === undefined ? newerRoutes(compilation.graph, record, all) : [],
      lastMatch: lastMatch?.seq === record.seq ? undefined : lastMatch,
      findings: [...stalls, ...(isLatest ? intakeFindings(record.at) : [])],
      isLatest,
      trace: trace.length > 1 ? trace.reverse() : [],
      running,
    };
  });
}

async function latestEvent(records: Records, sources: string[] | undefined): Promise<EventRecord | undefined> {
  const latest = await Promise.all((sources ?? [undefined]).map((source) => records.events({ source, limit: 1 })));
  return latest.flat().sort((a, b) => b.seq - a.seq)[0];
}

function waitsOf(daemon: DaemonStatus | undefined, sources: string[] | undefined): string[] {
  if (!daemon) return [];
  return daemon.sources
    .filter(({ name }) => sources?.includes(name) ?? true)
    .flatMap((source) => {
      const wait = describeWait(daemon, source);
      return wait ? `${source.name} ${wait}` : [];
    });
}

async function appliedRoutes(records: Records, named: NodeNames): Promise<RouteSpec[]> {
  const graph = await appliedGraph(records);
  refuseUnknown(graph, { route: named });
  return [named].flat().flatMap((name) => findNode(graph as Graph, 'route', name) ?? []);
}

function newerRoutes(yaml: Graph, { source }: EventRecord, explanations: RouteExplanation[]): string[] {
  const explained = new Set(explanations.map(({ route }) => route));
  return nodesOf(yaml, 'route').flatMap(({ name, when }) =>
    when.source.includes(source) && !explained.has(name) ? name : [],
  );
}

function isUnfinished({ state, wake }: OutcomeRecord): boolean {
  return state === 'pending' || state === 'waiting' || wake?.state === 'queued';
}

function explainRoutes(host: Host, { event, outcomes }: EventRecord, graph: Graph): RouteExplanation[] {
  const { lookup } = new Variables(host.env, findPlace(host));
  const matched = new Set(outcomes.map(({ route }) => route));
  // A route that has been moved since then matched under its new name, so its old name must not show as a miss.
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

async function pickRoutes(
  records: Records,
  all: RouteExplanation[],
  named: NodeNames,
  { event, serial }: EventRecord,
): Promise<RouteExplanation[]> {
  const names = [named].flat();
  const picked = all.filter((each) => names.includes(each.route));
  if (picked.length > 0) return picked;
  const source = distinct((await appliedRoutes(records, named)).flatMap(({ when }) => when.source));
  const route = shorten(names.join(', '), 200);
  throw new UserError(
    'unknown-route',
    `${route} did not listen to ${event.source} in revision ${serial}, which routed ${event.id}`,
    source.includes(event.source)
      ? `It does now. "orgloop events resend ${event.id}" sends that event through every route again.`
      : `It listens to ${source.join(' and ')}.`,
  );
}

async function addObstacles(
  records: Records,
  { event }: EventRecord,
  explanations: RouteExplanation[],
  daemon: DaemonStatus | undefined,
): Promise<void> {
  const held = explanations.filter(({ outcome }) => outcome?.state === 'held');
  const { routes = [] } = held.length > 0 ? await records.backlog() : {};
  for (const explanation of held)
    explanation.routeRemoved = routes.find(({ route }) => route === explanation.route)?.routeRemoved;

  for (const explanation of explanations) {
    const reason = explanation.outcome?.wake?.reason;
    if (reason?.code === 'approval') explanation.obstacle = reason;
  }

  const waiting = explanations.filter(
    ({ outcome }) => outcome?.state === 'waiting' || outcome?.wake?.state === 'queued',
  );
  if (waiting.length === 0) return;
  const items = await records.queue({ ids: [event.id], states: ['waiting', 'queued'], limit: 1000 });
  for (const explanation of waiting)
    explanation.obstacle = daemon
      ? items.find(({ route }) => route === explanation.route)?.wait
      : { code: 'daemon_stopped' };
}

async function addRuns(records: Records, explanations: RouteExplanation[]): Promise<void> {
  for (const explanation of explanations) {
    const wake = explanation.outcome?.wake?.id;
    const runs = wake === undefined ? [] : await records.runs({ wakes: [wake], limit: RUNS_SHOWN });
    if (runs.length > 0) explanation.runs = runs.reverse();
  }
}

function addPlaces(compilation: Compilation, routedBy: Graph, explanations: RouteExplanation[]): void {
  for (const explanation of explanations) {
    const before = findNode(routedBy, 'route', explanation.route)?.when;
    const now = findNode(compilation.graph, 'route', explanation.route)?.when;
    explanation.editedSince =
      before !== undefined && !isDeepStrictEqual(before, now && JSON.parse(JSON.stringify(now)));
    if (now) explanation.place = placeIn(compilation, explanation.route);
    if (!explanation.editedSince)
      for (const miss of explanation.misses) miss.place = placeIn(compilation, explanation.route, miss.rule);
  }
}
