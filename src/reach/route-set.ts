import { readPath, splitPath } from '../base/dot-path';
import { comparable, holds, plainPartsOf } from '../engine/conditions';
import { RouteIndex } from '../engine/route-index';
import type { OrgEvent } from '../graph/event';
import type { RouteSpec } from '../graph/specs';
import { hasVariable } from './variables';
import type { Wiring } from './wiring';

interface Entry {
  uid: number;
  route: RouteSpec;
  conditions: ReturnType<Wiring['conditionsOf']>;
  takesTools: true;
}

/** An index costs more to build than this many passes over the routes. */
const SCANS_BEFORE_INDEX = 8;

/** Some routes of one graph, among which to find those that an event has a chance with. */
export class RouteSet {
  readonly wiring: Wiring;
  readonly routes: RouteSpec[] = [];
  #scans = 0;
  #index: RouteIndex<Entry> | undefined;

  constructor(wiring: Wiring) {
    this.wiring = wiring;
  }

  /** Those whose `when` the event meets, or may meet with some value of its variables. */
  candidatesFor(event: OrgEvent): RouteSpec[] {
    if (this.#scans++ < SCANS_BEFORE_INDEX) {
      return this.routes.filter(
        (route) => !lacksText(event, route) && this.#entryOf(route, 0).conditions.every((each) => holds(each, event)),
      );
    }
    this.#index ??= new RouteIndex(this.routes.map((route, uid) => this.#entryOf(route, uid)));
    return this.#index.match(event).map(({ route }) => route);
  }

  #entryOf(route: RouteSpec, uid: number): Entry {
    const conditions = this.wiring.conditionsOf(route).filter(({ wanted }) => !hasVariable(wanted));
    return { uid, route, conditions, takesTools: true };
  }
}

/** Rules out most of thousands of routes without compiling them, by what the engine's index goes by too. */
function lacksText(event: OrgEvent, { when }: RouteSpec): boolean {
  for (const field in when.filter) {
    const written = when.filter[field];
    const wanted = Array.isArray(written) ? written : [written];
    const isPlain = wanted.every((each) => typeof each === 'string' && !each.includes('${'));
    if (isPlain && !wanted.includes(comparable(readPath(event, splitPath(field))) as string)) return true;
  }
  const kind = event.provenance.platform_event ?? '';
  return when.kinds?.every((wanted) => !kind.startsWith(plainPartsOf(wanted)[0] ?? '')) ?? false;
}
