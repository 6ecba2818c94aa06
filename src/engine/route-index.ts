import { obtain } from '../base/collections';
import { readPath } from '../base/dot-path';
import type { OrgEvent } from '../graph/event';
import { type Condition, comparable, type Glob, holds, isToolEvent } from './conditions';

interface Indexed {
  uid: number;
  conditions: readonly Condition[];
  takesTools: boolean;
}

/** A route in one bucket of the index. `open` has the conditions that an event found there must still be tested for. */
interface Candidate<Route> {
  route: Route;
  open: readonly Condition[];
}

/** One step of a dot path, with the routes that want a certain value there. */
class Branch<Route> {
  readonly children = new Map<string, Branch<Route>>();
  readonly byValue = new Map<unknown, Candidate<Route>[]>();
  /** By the length of a glob's plain start (or, negative, its plain end), then by that text. */
  readonly byAffix = new Map<number, Map<string, Candidate<Route>[]>>();
}

/**
 * The routes of one source. Each is indexed by its rarest condition, so an event is tested only against the routes
 * that it has a chance with, however many others there are.
 */
export class RouteIndex<Route extends Indexed> {
  readonly routes: readonly Route[];
  readonly #root = new Branch<Route>();
  readonly #unconditional: Candidate<Route>[] = [];

  constructor(routes: readonly Route[]) {
    this.routes = routes;
    const buckets = routes.map(({ conditions }) => conditions.map((condition) => this.#bucketsOf(condition)));
    const demand = new Map<Candidate<Route>[], number>();
    for (const route of buckets) {
      for (const condition of route) for (const bucket of condition) demand.set(bucket, (demand.get(bucket) ?? 0) + 1);
    }
    for (const [position, route] of routes.entries()) {
      const own = buckets[position] ?? [];
      const sizes = own.map((condition) => Math.max(...condition.map((bucket) => demand.get(bucket) ?? 0)));
      const rarest = sizes.indexOf(Math.min(...sizes));
      // A glob is indexed only by its plain start or end, so it must still be tested.
      const isSettled = route.conditions[rarest]?.globs.length === 0;
      const candidate = { route, open: isSettled ? route.conditions.toSpliced(rarest, 1) : route.conditions };
      for (const bucket of own[rarest] ?? [this.#unconditional]) bucket.push(candidate);
    }
  }

  /** In a fixed order, each route once. */
  match(event: OrgEvent): Route[] {
    const candidates = [...this.#unconditional];
    collect(this.#root, event, candidates);
    const tool = isToolEvent(event);
    const matches = candidates
      .filter(({ route, open }) => (!tool || route.takesTools) && open.every((condition) => holds(condition, event)))
      .map(({ route }) => route);
    return matches.length < 2 ? matches : [...new Set(matches)].sort((a, b) => a.uid - b.uid);
  }

  #bucketsOf({ path, values, globs }: Condition): Candidate<Route>[][] {
    let branch = this.#root;
    for (const step of path) branch = obtain(branch.children, step, () => new Branch());
    const buckets = Array.from(values, (value) => obtain(branch.byValue, value, () => []));
    for (const [length, text] of globs.map(affixOf)) {
      buckets.push(
        obtain(
          obtain(branch.byAffix, length, () => new Map()),
          text,
          () => [],
        ),
      );
    }
    return buckets;
  }
}

function affixOf({ prefix, suffix }: Glob): [length: number, text: string] {
  return suffix.length > prefix.length ? [-suffix.length, suffix] : [prefix.length, prefix];
}

/** With more children than this, it is cheaper to go through the keys that the event has. */
const MANY_CHILDREN = 16;

function collect<Route>(branch: Branch<Route>, value: unknown, found: Candidate<Route>[]): void {
  for (const each of branch.byValue.get(comparable(value)) ?? []) found.push(each);
  if (typeof value === 'string') {
    for (const [length, byText] of branch.byAffix) {
      for (const each of byText.get(length < 0 ? value.slice(length) : value.slice(0, length)) ?? []) found.push(each);
    }
  }
  if (branch.children.size === 0 || typeof value !== 'object' || value === null) return;
  const steps = branch.children.size > MANY_CHILDREN ? Object.getOwnPropertyNames(value) : branch.children.keys();
  for (const step of steps) {
    const child = branch.children.get(step);
    if (child) collect(child, readPath(value, [step]), found);
  }
}
