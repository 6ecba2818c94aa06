// Checks that only recorded events can answer.
import { distinct } from '../../base/collections';
import { canonicalJson } from '../../base/json';
import { counted } from '../../base/text';
import { type Graph, nodesOf } from '../../graph/graph';
import type { EventRecord } from '../../graph/records';
import type { Records } from '../../store/queries';
import { eventPages } from '../events/events';
import { type Check, checksOf, type Evidence, type Observations } from './check';
import { checkOutcomes } from './outcomes';
import { checkSilentRoutes } from './silent-routes';

const SAMPLE = { events: 1000, pages: 4, revisions: 5 };

export async function checkRecorded(observed: Observations, records: Records): Promise<Check[]> {
  const { applied } = observed;
  if (!applied) return [];
  const read: EventRecord[] = [];
  let pages = 0;
  for await (const page of eventPages(records, {}))
    if (read.push(...page) >= SAMPLE.events || ++pages === SAMPLE.pages) break;
  const serials = distinct(read.flatMap(({ serial }) => serial ?? [])).slice(0, SAMPLE.revisions);
  const graphs = new Map<number | undefined, Graph | undefined>();
  for (const serial of serials)
    graphs.set(serial, serial === applied.serial ? applied.graph : await records.graphAt({ serial }));
  const events = read.filter(({ serial }) => graphs.has(serial));
  if (events.length === 0) return [];

  const evidence: Evidence = {
    graph: applied.graph,
    routes: nodesOf(applied.graph, 'route'),
    events,
    unchanged(partOf) {
      const now = canonicalJson(partOf(applied.graph) ?? null);
      const same = new Set<number | undefined>();
      for (const [serial, graph] of graphs)
        if (graph === applied.graph || (graph && canonicalJson(partOf(graph) ?? null) === now)) same.add(serial);
      return ({ serial }) => same.has(serial);
    },
  };
  const found = [...(await checkSilentRoutes(observed, records, evidence)), ...checkOutcomes(evidence)];
  const detail = `Nothing odd in the last ${counted(events.length, 'event')}`;
  return found.length > 0 ? found : [checksOf('route-graph', 'events')('ok', detail)];
}
