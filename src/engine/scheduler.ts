import { distinct, obtain, withinBytes } from '../base/collections';
import { idSequence } from '../base/ids';
import { LIMITS } from '../base/limits';
import type { Rate } from '../base/units';
import { DEFAULTS } from '../graph/defaults';
import type { Reason } from '../graph/reason';
import type { Uid } from '../graph/revision';
import { type Changes, type Group, groupId, type NewWake, type Outcome } from '../graph/turn';
import { WakeBudget } from './gate/budgets';
import { inboxNotice } from './inbox';
import { dueAt, isImmediate, keyOf, modeOf, type WakePolicy } from './policy';
import type { Route, Routing } from './routing';
import type { RoutingStore } from './routing-store';

/** An event that a route has let through. Its outcome is `waiting` until a wake takes it. */
export interface Admission {
  route: Route;
  outcome: Outcome;
}

interface Member {
  seq: number;
  at: number;
  bytes: number;
  /** Present if it was admitted in this turn. */
  outcome?: Outcome;
}

interface OpenGroup extends Group {
  /** The oldest events that earlier turns left waiting; read only when a wake needs them. */
  stored?: Member[];
  fresh: Member[];
}

/** Bounds on one turn, so that a large backlog never keeps the daemon from its requests for long. */
const PER_TURN = { routes: 64, groups: 128, events: 2000 };
const READ_AHEAD = 256;

/** What is left waiting on a route that no longer exists is due at once, as dead letters. */
const REMOVED: WakePolicy = {
  mode: 'batch',
  cooldownMs: 0,
  waitMs: 0,
  maxWaitMs: 0,
  ttlMs: 0,
  maxEvents: DEFAULTS.wake.max_events,
  maxBytes: LIMITS.wakeBytes,
};

const nextWakeId = idSequence();

/** Turns admitted events into wakes, as their routes' policies allow at one moment. It lives for one turn. */
export class Scheduler {
  readonly #routing: Routing;
  readonly #store: RoutingStore;
  readonly #now: number;
  readonly #groups = new Map<string, OpenGroup>();
  readonly #budgets = new Map<Uid, WakeBudget>();
  /** For routes with a `queue_depth`: how many more wakes fit. */
  readonly #room = new Map<Uid, number>();
  readonly #wakes: NewWake[] = [];
  #eventsMoved = 0;

  constructor(routing: Routing, store: RoutingStore, now: number) {
    this.#routing = routing;
    this.#store = store;
    this.#now = now;
  }

  /** Wakes the groups whose time has come. Call it first: they have waited longer than anything new. */
  async wakeDue(): Promise<void> {
    const routes = await this.#store.dueRoutes(this.#now, PER_TURN.routes);
    if (routes.length > 0) await this.#load(routes);
    for (const route of routes) {
      for (const group of await this.#store.dueGroups(route, this.#now, PER_TURN.groups)) {
        if (this.#eventsMoved >= PER_TURN.events) return;
        await this.#wakeWhileDue(this.#open(group));
      }
    }
  }

  async admit(admissions: readonly Admission[]): Promise<void> {
    const grouped = admissions.filter(({ route }) => !isImmediate(route.policy));
    const limited = admissions.filter(({ route }) => route.spec.then.delivery?.queue_depth !== undefined);
    for (const { route, outcome } of grouped)
      outcome.key = keyOf(route.policy, outcome.view?.event ?? outcome.stored.event);
    if (grouped.length + limited.length > 0) {
      await this.#load([...grouped, ...limited].map(({ route }) => route.uid));
      const ids = grouped.map(({ route, outcome }) => groupId({ route: route.uid, key: outcome.key ?? '' }));
      for (const group of await this.#store.groups(distinct(ids))) this.#open(group);
    }

    const now = this.#now;
    for (const { route, outcome } of admissions) {
      const { stored, view, key } = outcome;
      const member = { seq: stored.seq, at: now, bytes: view?.json.length ?? stored.bytes, outcome };
      if (key === undefined) {
        this.#wake(route.uid, route.actor, [member], { batched: false });
        continue;
      }
      const group = this.#open({ route: route.uid, key, actor: route.actor, waiting: 0, firstAt: now, lastAt: now });
      if (group.waiting++ === 0) group.firstAt = now;
      group.lastAt = now;
      group.fresh.push(member);
      await this.#wakeWhileDue(group);
    }
  }

  get changes(): Pick<Changes, 'wakes' | 'groups' | 'spending'> {
    const groups = Array.from(this.#groups.values(), (group): Group => {
      const due = dueAt(this.#policyOf(group), group);
      const isSpent = group.waiting === 0 && (due ?? 0) <= this.#now;
      // Never before the oldest event came, so that groups take turns at a budget in the order of their waiting.
      const next = isSpent || due === undefined ? undefined : Math.max(due, Math.min(group.firstAt, this.#now));
      const { route, key, actor, waiting, firstAt, lastAt, wokeAt, runAt } = group;
      return { route, key, actor, waiting, firstAt, lastAt, wokeAt, runAt, dueAt: next };
    });
    const spending = Array.from(this.#budgets, ([route, budget]) => ({
      route,
      times: budget.made(this.#now),
      freeAt: budget.freeAt,
    }));
    return { wakes: this.#wakes, groups, spending };
  }

  async #load(routes: Uid[]): Promise<void> {
    const missing = distinct(routes).filter((route) => !this.#budgets.has(route));
    if (missing.length === 0) return;
    const times = new Map((await this.#store.spending(missing)).map((each) => [each.route, each.times]));
    for (const uid of missing) {
      const route = this.#routing.routes.get(uid);
      this.#budgets.set(uid, new WakeBudget(route?.policy.budget, times.get(uid)));
      const depth = route?.spec.then.delivery?.queue_depth;
      if (route && depth !== undefined)
        this.#room.set(uid, depth - (await this.#store.queued(uid, route.actor, depth)));
    }
  }

  /** Field by field, as in `changes`: spreading groups took a tenth of a replay's time. */
  #open(group: Group): OpenGroup {
    return obtain(this.#groups, groupId(group), () => {
      const { route, key, waiting, firstAt, lastAt, wokeAt, runAt } = group;
      const actor = this.#routing.routes.get(route)?.actor ?? group.actor;
      const stored = waiting === 0 ? [] : undefined;
      return { route, key, actor, waiting, firstAt, lastAt, wokeAt, runAt, stored, fresh: [] };
    });
  }

  #policyOf({ route }: Group): WakePolicy {
    return this.#routing.routes.get(route)?.policy ?? REMOVED;
  }

  async #wakeWhileDue(group: OpenGroup): Promise<void> {
    const policy = this.#policyOf(group);
    const mode = modeOf(policy, group);
    const budget = this.#budgets.get(group.route) as WakeBudget;
    const now = this.#now;
    while (group.waiting > 0 && (dueAt(policy, group) ?? Number.POSITIVE_INFINITY) <= now && budget.freeAt <= now) {
      // A slow, paused or failing actor would otherwise owe one run for every cooldown that has gone by.
      if (policy.cooldownMs > 0 && group.runAt === undefined && (await this.#store.isBackedUp(groupId(group)))) {
        group.wokeAt = now;
        return;
      }
      // A wake that then waited in the queue would collect no more, and after a pause a busy route would never catch up.
      if (policy.budget && (mode === 'batch' || mode === 'digest') && !budget.countsRuns) {
        await this.#countRuns(group, budget, policy.budget);
        if (budget.freeAt > now) return;
      }
      const limit = mode === 'each' ? 1 : policy.maxEvents;
      group.stored ??= await this.#store.waiting(group.route, group.key, Math.max(limit, READ_AHEAD) + 1);
      const allRead = group.stored.length + group.fresh.length === group.waiting;
      // One more than a wake takes must be in sight, since its time becomes the group's. Else the next turn goes on.
      if (!allRead && group.stored.length <= limit) return;
      const next = [...group.stored.slice(0, limit), ...(allRead ? group.fresh.slice(0, limit) : [])].slice(0, limit);

      if (mode === 'inbox' && group.wokeAt === undefined) this.#notify(group, next.slice(0, 1));
      else if (mode === 'inbox') {
        const expired = next.filter(({ at }, index) => index === 0 || at + policy.ttlMs <= now);
        this.#take(group, withinBytes(expired, policy.maxBytes), { code: 'inbox_expired' });
        // Whoever was told did not come. Tell them again about what is left, but not once for each event that expires.
        if (group.waiting === 0 || (group.wokeAt ?? 0) + policy.ttlMs <= now) group.wokeAt = undefined;
        continue;
      } else
        this.#take(
          group,
          withinBytes(next, policy.maxBytes),
          policy === REMOVED ? { code: 'route_removed' } : undefined,
        );
      group.wokeAt = now;
      budget.spend(now);
    }
  }

  async #countRuns({ route, actor }: Group, budget: WakeBudget, { count }: Rate): Promise<void> {
    // In this order, a wake that the actor takes meanwhile is counted twice rather than not at all.
    const queued = await this.#store.queued(route, actor, count);
    budget.countRuns(await this.#store.runs(route), queued, this.#now);
  }

  #take(group: OpenGroup, members: Member[], dead: Reason | undefined): void {
    const taken = new Set(members);
    group.stored = group.stored?.filter((member) => !taken.has(member));
    group.fresh = group.fresh.filter((member) => !taken.has(member));
    group.waiting -= members.length;
    // The run is over. Left standing, it would let a later event of the same millisecond skip the cooldown.
    if (group.waiting === 0) group.runAt = undefined;
    group.firstAt = (group.stored?.[0] ?? group.fresh[0])?.at ?? this.#now;
    const policy = this.#policyOf(group);
    const batched = modeOf(policy, group) !== 'each';
    const ordered = batched || (policy.key !== undefined && policy.mode !== 'inbox');
    this.#wake(group.route, group.actor, members, { batched, key: ordered ? group.key : undefined, dead });
  }

  #notify(group: OpenGroup, about: Member[]): void {
    const wake = this.#wake(group.route, group.actor, [], { batched: false, key: group.key });
    wake.events = about.map(({ seq }) => seq);
    wake.notice = inboxNotice(group, wake.id, this.#now);
  }

  #wake(route: Uid, actor: Uid, members: Member[], shape: Pick<NewWake, 'batched' | 'key' | 'dead'>): NewWake {
    const wake: NewWake = {
      id: `wak_${nextWakeId()}`,
      route,
      actor,
      serial: (!shape.batched && members[0]?.outcome?.serial) || this.#routing.serial,
      at: this.#now,
      key: shape.key,
      batched: shape.batched,
      events: [],
      bytes: 0,
      collected: [],
      dead: shape.dead ?? this.#overflow(route),
    };
    for (const { seq, bytes, outcome } of members) {
      wake.events.push(seq);
      wake.bytes += bytes;
      if (outcome) [outcome.state, outcome.wake] = ['woken', wake];
      else wake.collected.push(seq);
    }
    this.#eventsMoved += members.length;
    this.#wakes.push(wake);
    return wake;
  }

  #overflow(route: Uid): Reason | undefined {
    const room = this.#room.get(route);
    if (room === undefined) return undefined;
    this.#room.set(route, room - 1);
    const depth = this.#routing.routes.get(route)?.spec.then.delivery?.queue_depth as number;
    return room > 0 ? undefined : { code: 'queue_full', depth };
  }
}
