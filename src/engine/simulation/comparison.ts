import { distinct, obtain } from '../../base/collections';
import { nameOf } from '../../graph/address';
import type { Replay, ReplayCounts, ReplayExample, ReplayRow } from '../../graph/replay';
import type { Uid } from '../../graph/revision';
import type { Outcome } from '../../graph/turn';
import type { Recording } from './recording';
import { noCounts, type Rerun } from './rerun';
import { stateOf } from './route-result';

const MOST_EXAMPLES = 8;

/** Takes recorded events through two graphs, and keeps only counts and one example of each way that a result changes. */
export async function compare(before: Rerun, after: Rerun, pages: AsyncIterable<Recording[]>): Promise<Replay> {
  // The later revision also has the uids of the nodes that it removes, so it can name every node of either side.
  const names = new Map(Array.from(after.simulated.revision.uids, ([address, uid]) => [uid, nameOf(address)]));
  const nameOfUid = (uid: Uid): string => names.get(uid) ?? '';
  const examples = new Map<string, ReplayExample>();
  let events = 0;
  let changed = 0;
  let from: number | undefined;
  let until: number | undefined;

  function note(route: Uid, recording: Recording, was: Outcome | undefined, is: Outcome | undefined): void {
    const { at, source, event } = recording;
    obtain(examples, `${route} ${stateOf(was)} ${stateOf(is)}`, () => ({
      route: nameOfUid(route),
      count: 0,
      event: { id: event.id, at, source, kind: String(event.provenance.platform_event ?? event.type) },
      before: before.resultOf(route, was, before.eventOf(recording)),
      after: after.resultOf(route, is, after.eventOf(recording)),
    })).count++;
  }

  for await (const page of pages) {
    const costs = page[0]?.costs;
    if (costs) for (const side of [before, after]) side.priceFrom(costs);
    const [earlier, later] = await Promise.all([before.feed(page), after.feed(page)]);
    for (const [index, recording] of page.entries()) {
      const pairs = differences(
        earlier[index]?.filter(({ route }) => !after.unchanged.has(route)) ?? [],
        later[index] ?? [],
      );
      for (const [route, was, is] of pairs) note(route, recording, was, is);
      if (pairs.length > 0) changed++;
      from ??= recording.at;
      until = Math.max(until ?? 0, recording.at, recording.exported_at);
    }
    events += page.length;
  }
  for (const side of [before, after]) await side.finish(until ?? 0);

  const rows = (totalsOf: (side: Rerun) => Map<Uid, ReplayCounts>): ReplayRow[] => {
    const was = totalsOf(before);
    const is = totalsOf(after);
    const change = (row: ReplayRow): number => Math.abs((row.after?.wakes ?? 0) - (row.before?.wakes ?? 0));
    const countsIn = (side: Rerun, totals: Map<Uid, ReplayCounts>, uid: Uid): ReplayCounts | undefined =>
      totals.get(uid) ?? (side.has(uid) ? noCounts() : undefined);
    return distinct([...was.keys(), ...is.keys()])
      .map((uid) => ({ name: nameOfUid(uid), before: countsIn(before, was, uid), after: countsIn(after, is, uid) }))
      .sort((a, b) => change(b) - change(a) || (a.name < b.name ? -1 : 1));
  };
  const unknown = [...new Map([...before.unknownReasons, ...after.unknownReasons])].slice(0, MOST_EXAMPLES);
  return {
    events,
    from,
    until,
    actors: rows(byActor),
    routes: rows(({ counts }) => counts),
    changed,
    examples: [...examples.values()].sort((a, b) => b.count - a.count).slice(0, MOST_EXAMPLES),
    unknown: unknown.map(([route, reason]) => ({ route: nameOfUid(route), reason })),
  };
}

type Difference = [route: Uid, was: Outcome | undefined, is: Outcome | undefined];

function differences(earlier: readonly Outcome[], later: readonly Outcome[]): Difference[] {
  const found: Difference[] = [];
  for (const was of earlier) {
    const is = later.find(({ route }) => route === was.route);
    const isAdmitted = was.state === 'woken' || was.state === 'waiting';
    if (stateOf(was) !== stateOf(is) || (isAdmitted && was.actor !== is?.actor)) found.push([was.route, was, is]);
  }
  for (const is of later) if (!earlier.some(({ route }) => route === is.route)) found.push([is.route, undefined, is]);
  return found;
}

function byActor({ counts, simulated }: Rerun): Map<Uid, ReplayCounts> {
  const totals = new Map<Uid, ReplayCounts>();
  for (const [route, own] of counts) {
    const total = obtain(totals, simulated.routing.routes.get(route)?.actor as Uid, noCounts);
    for (const name of ['wakes', 'waiting', 'unknown'] as const) total[name] += own[name];
    if (own.costUsd !== undefined) total.costUsd = Number(((total.costUsd ?? 0) + own.costUsd).toFixed(4));
    if (own.unapproved) total.unapproved = (total.unapproved ?? 0) + own.unapproved;
  }
  return totals;
}
