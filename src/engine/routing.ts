import { obtain } from '../base/collections';
import { DEFAULTS } from '../graph/defaults';
import type { OrgEvent } from '../graph/event';
import type { Reason } from '../graph/reason';
import { SYSTEM_UID, type Uid } from '../graph/revision';
import type { ErrorPolicy, RouteSpec } from '../graph/specs';
import type { StoredEvent } from '../graph/turn';
import type { Transform, TransformDefinition } from '../sdk/transform';
import type { ApprovalRule } from './approval';
import { type Condition, holds, isAboutKind, isToolEvent, namesTools } from './conditions';
import type { WakePolicy } from './policy';
import { RouteIndex } from './route-index';

export interface Step {
  /** In a replay: why it is not known what this step would decide. */
  unknown?: Reason;
  name: string;
  /** Sets this step's memory apart from that of the route's other steps. */
  memoryScope: string;
  transform: Transform;
  external: boolean;
  onError: ErrorPolicy;
}

/** A route, ready to run. */
export interface Route {
  uid: Uid;
  name: string;
  /** With its variables resolved. */
  spec: RouteSpec;
  /** As the graph has it. */
  written: RouteSpec;
  /** The first revision, as far as this process knows, in which it and its transforms were as they are now. */
  since: number;
  sources: Uid[];
  actor: Uid;
  identities: readonly string[];
  conditions: Condition[];
  takesTools: boolean;
  /** The conditions of `wake.until`. */
  until?: Condition[];
  steps: Step[];
  policy: WakePolicy;
}

/** A route's `wake.until`, in the form that an index takes. */
interface Until extends Pick<Route, 'uid' | 'conditions' | 'takesTools'> {
  route: Route;
}

/** Also answers for a route that has been removed, whose waiting events may yet be sent as dead letters. */
export type ApprovalFinder = (route: RouteSpec) => ApprovalRule | undefined;

/** The routes of one revision. */
export class Routing {
  readonly serial: number;
  readonly maxHops: number;
  readonly routes = new Map<Uid, Route>();
  readonly approvalOf: ApprovalFinder;
  readonly #bySource = new Map<Uid, RouteIndex<Route>>();
  readonly #untilBySource = new Map<Uid, RouteIndex<Until>>();

  constructor(serial: number, maxHops: number, routes: readonly Route[], approvalOf: ApprovalFinder = () => undefined) {
    this.approvalOf = approvalOf;
    this.serial = serial;
    this.maxHops = maxHops;
    const bySource = new Map<Uid, Route[]>();
    for (const route of routes) {
      this.routes.set(route.uid, route);
      for (const source of route.sources) obtain(bySource, source, () => []).push(route);
    }
    for (const [source, own] of bySource) {
      this.#bySource.set(source, new RouteIndex(own));
      const untils = own.flatMap((route): Until[] =>
        route.until ? [{ route, uid: route.uid, conditions: route.until, takesTools: namesTools(route.until) }] : [],
      );
      if (untils.length > 0) this.#untilBySource.set(source, new RouteIndex(untils));
    }
  }

  /** Whether any route has a `wake.until`. */
  get endsKeys(): boolean {
    return this.#untilBySource.size > 0;
  }

  /** The routes whose `wake.until` the event meets. */
  matchUntil({ source, event }: Pick<StoredEvent, 'source' | 'event'>): Route[] {
    return (this.#untilBySource.get(source)?.match(event) ?? []).map(({ route }) => route);
  }

  match({ source, event }: Pick<StoredEvent, 'source' | 'event'>): Route[] {
    return this.#bySource.get(source)?.match(event) ?? [];
  }

  /** System and tool events exist only for the kinds that some route takes. All others are kept. */
  keeps(source: Uid, event: OrgEvent): boolean {
    const tool = isToolEvent(event);
    if (source !== SYSTEM_UID && !tool) return true;
    if (this.matchUntil({ source, event }).length > 0) return true;
    return (this.#bySource.get(source)?.routes ?? []).some(
      (route) =>
        (!tool || route.takesTools) &&
        route.conditions.every((condition) => !isAboutKind(condition) || holds(condition, event)),
    );
  }
}

/** What a step's failure leads to where neither it nor its transform has an `on_error`. */
export function defaultOnError(definition: TransformDefinition | undefined): ErrorPolicy {
  return definition?.failure === 'condition' ? 'drop' : DEFAULTS.on_error;
}

/** Whether any of the steps from position `from` on may take long. Such steps never run during a turn. */
export function isSlow(steps: readonly Step[], from = 0): boolean {
  return steps.some(({ external, transform }, position) => position >= from && (external || transform.slow));
}

/** Why the route ignores the event as its own output, if it does. */
export function ownOutput(route: Route, { causeRoute, event }: StoredEvent): Reason | undefined {
  if ((causeRoute === undefined && route.identities.length === 0) || route.spec.when.include_own) return undefined;
  if (causeRoute === route.uid) return { code: 'own_wake' };
  const { author } = event.provenance;
  if (route.identities.length === 0 || typeof author !== 'string') return undefined;
  // Logins and addresses do not differ by letter case.
  const isOwn = route.identities.some((identity) => identity.toLowerCase() === author.toLowerCase());
  return isOwn ? { code: 'own_author', actor: route.spec.then.actor } : undefined;
}
