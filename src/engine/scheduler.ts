import { distinct, groupBy, obtain, withinBytes } from '../base/collections';
import { idSequence } from '../base/ids';
import { LIMITS } from '../base/limits';
import type { Rate } from '../base/units';
import { DEFAULTS } from '../graph/defaults';
import type { OrgEvent } from '../graph/event';
import type { Reason } from '../graph/reason';
import type { Uid } from '../graph/revision';
import {
  type Changes,
  type EndedKey,
  type Group,
  groupId,
  type NewWake,
  type Outcome,
  type WaitingEvent,
} from '../graph/turn';
import { type ApprovalRule, needOf, strangerIn } from './approval';
import { configValuesOf, placeholdersIn } from './config-values';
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

interface Member extends WaitingEvent {
  /** Present if it was admitted in this turn. */
  outcome?: Outcome;
}

interface OpenGroup extends Group {
  /** The oldest events that earlier turns left waiting. They are read only when a wake needs them. */
  stored?: Member[];
  /** The events that this turn has admitted. */
  fresh: Member[];
  /** For an inbox whose oldest event would expire: when its route or actor was last paused. */
  lastPausedAt?: number;
}

/** Bounds on one turn, so that a large backlog never keeps the daemon from its requests for long. */
const PER_TURN = { routes: 64, groups: 128, events: 2000 };
const READ_AHEAD = 256;

/** What is left waiting on a route that no longer exists is due at once, as dead letters. */
const REMOVED: Omit<WakePolicy, 'placeholders'> = {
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
  readonly #freePlaces = new Map<Uid, number>();
  readonly #removedPolicies = new Map<Uid, WakePolicy>();
  readonly #wakes: NewWake[] = [];
  #eventsMoved = 0;

  constructor(routing: Routing, store: RoutingStore, now: number) {
    this.#routing = routing;
    this.#store = store;
    this.#now = now;
  }

  /** Empties the groups of these keys. Call it before anything else, so that no wake is made of their events. */
  async end(keys: readonly EndedKey[]): Promise<void> {
    await this.#load(keys.map(({ route }) => route));
    for (const { route, key, actor, firstAt, lastAt } of await this.#store.groups(distinct(keys.map(groupId))))
      this.#open({ route, key, actor, waiting: 0, firstAt, lastAt });
  }

  /** Wakes the groups whose time has come. Call it before `admit`: they have waited longer than anything new. */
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

  /** Makes a wake of each event that need not wait, and adds the others to their groups. */
  async admit(admissions: readonly Admission[]): Promise<void> {
    const grouped = admissions.filter(({ route }) => !isImmediate(route.policy));
    const limited = admissions.filter(({ route }) => route.spec.then.delivery?.queue_depth !== undefined);
    for (const { route, outcome } of grouped) {
      const { policy } = route;
      const event = outcome.transformed?.event ?? outcome.stored.event;
      outcome.key = keyOf(policy, event);
      if (policy.placeholders.length > 0) outcome.configValues = configValuesOf(policy.placeholders, event);
    }
    if (grouped.length + limited.length > 0) {
      await this.#load([...grouped, ...limited].map(({ route }) => route.uid));
      const ids = grouped.map(({ route, outcome }) => groupId({ route: route.uid, key: outcome.key ?? '' }));
      for (const group of await this.#store.groups(distinct(ids))) this.#open(group);
    }

    const now = this.#now;
    for (const { route, outcome } of admissions) {
      const { stored, transformed, key } = outcome;
      const { approval, mode } = route.policy;
      const stranger = approval && strangerIn(approval, stored);
      if (stranger !== undefined) outcome.stranger = stranger;
      const member = { seq: stored.seq, at: now, bytes: transformed?.json.length ?? stored.bytes, stranger, outcome };
      // A drain would hand a stranger's event to the actor unapproved, so it gets a wake and stays out of the inbox.
      if (key === undefined || (mode === 'inbox' && stranger !== undefined)) {
        this.#wake(route.uid, route.actor, [member], { batched: false, key: key || undefined });
        continue;
      }
      const group = this.#open({ route: route.uid, key, actor: route.actor, waiting: 0, firstAt: now, lastAt: now });
      if (group.waiting++ === 0) group.firstAt = now;
      group.lastAt = now;
      group.fresh.push(member);
      await this.#wakeWhileDue(group);
    }
  }

  get changes(): Pick<Changes, 'wakes' | 'groups' | 'budgetUse'> {
    const groups = Array.from(this.#groups.values(), (group): Group => {
      const due = dueAt(this.#policyOf(group), group);
      const isOver = group.waiting === 0 && (due ?? 0) <= this.#now;
      // A group is never due before its oldest event came, so groups share a budget in the order of their waiting.
      const next = isOver || due === undefined ? undefined : Math.max(due, Math.min(group.firstAt, this.#now));
      const { route, key, actor, waiting, firstAt, lastAt, wokeAt, runAt } = group;
      return { route, key, actor, waiting, firstAt, lastAt, wokeAt, runAt, dueAt: next };
    });
    const budgetUse = Array.from(this.#budgets, ([route, budget]) => ({
      route,
      times: budget.made(this.#now),
      freeAt: budget.freeAt,
    }));
    return { wakes: this.#wakes, groups, budgetUse };
  }

  async #load(routes: Uid[]): Promise<void> {
    const missing = distinct(routes).filter((route) => !this.#budgets.has(route));
    if (missing.length === 0) return;
    const times = new Map((await this.#store.budgetUse(missing)).map((each) => [each.route, each.times]));
    for (const uid of missing) {
      const route = this.#routing.routes.get(uid);
      this.#budgets.set(uid, new WakeBudget(route?.policy.budget, times.get(uid)));
      if (!route) {
        const last = await this.#store.lastSpec(uid);
        const approval = last && this.#routing.approvalOf(last);
        this.#removedPolicies.set(uid, { ...REMOVED, placeholders: placeholdersIn(last?.then.config), approval });
      }
      const depth = route?.spec.then.delivery?.queue_depth;
      if (route && depth !== undefined)
        this.#freePlaces.set(uid, depth - (await this.#store.queued(uid, route.actor, depth)));
    }
  }

  /** Groups are copied field by field, here and in `changes`, because spreading them took a tenth of a replay's time. */
  #open(group: Group): OpenGroup {
    return obtain(this.#groups, groupId(group), () => {
      const { route, key, waiting, firstAt, lastAt, wokeAt, runAt } = group;
      const actor = this.#routing.routes.get(route)?.actor ?? group.actor;
      const stored = waiting === 0 ? [] : undefined;
      return { route, key, actor, waiting, firstAt, lastAt, wokeAt, runAt, stored, fresh: [] };
    });
  }

  #policyOf({ route }: Pick<Group, 'route'>): WakePolicy {
    return this.#routing.routes.get(route)?.policy ?? (this.#removedPolicies.get(route) as WakePolicy);
  }

  #isDue(group: OpenGroup): boolean {
    return group.waiting > 0 && (dueAt(this.#policyOf(group), group) ?? Number.POSITIVE_INFINITY) <= this.#now;
  }

  async #wakeWhileDue(group: OpenGroup): Promise<void> {
    const policy = this.#policyOf(group);
    const mode = modeOf(policy, group);
    const budget = this.#budgets.get(group.route) as WakeBudget;
    const now = this.#now;
    while (this.#isDue(group) && budget.freeAt <= now) {
      // No wake is made while earlier ones are backed up, or a slow actor would get one for every cooldown that passed.
      if (policy.cooldownMs > 0 && group.runAt === undefined && (await this.#store.isBackedUp(groupId(group)))) {
        group.wokeAt = now;
        return;
      }
      // A batch is made only when the gate would start it at once. In the queue it would collect no more events, and
      // after a pause a busy route would never catch up.
      if (policy.budget && (mode === 'batch' || mode === 'digest') && !budget.countsStarts) {
        await this.#countStarts(group, budget, policy.budget);
        if (budget.freeAt > now) return;
      }
      const isExpiring = mode === 'inbox' && group.wokeAt !== undefined;
      if (isExpiring) {
        // A paused actor is not told of its inbox, so the time that events may lie there starts anew after a pause.
        group.lastPausedAt = await this.#store.lastPausedAt([group.route, group.actor], now);
        if (!this.#isDue(group)) return;
      }
      const limit = mode === 'each' ? 1 : policy.maxEvents;
      group.stored ??= await this.#store.waiting(group.route, group.key, Math.max(limit, READ_AHEAD) + 1);
      const allRead = group.stored.length + group.fresh.length === group.waiting;
      // The event after those that a wake takes must have been read, since its time becomes the group's `firstAt`.
      // If it has not, the group stays due and the next turn reads on.
      if (!allRead && group.stored.length <= limit) return;
      const next = [...group.stored.slice(0, limit), ...(allRead ? group.fresh.slice(0, limit) : [])].slice(0, limit);
      if (policy.approval) await this.#findStrangers(policy.approval, withinBytes(next, policy.maxBytes));

      if (isExpiring) await this.#expire(group, next);
      else if (mode === 'inbox') this.#notify(group, next.slice(0, 1), budget);
      else if (policy.placeholders.length === 0) this.#wakeEach(group, [withinBytes(next, policy.maxBytes)], budget);
      else this.#wakeEach(group, await this.#splitByConfig(group, withinBytes(next, policy.maxBytes)), budget);
    }
  }

  /** Makes a wake of each part, as far as the budget goes. */
  #wakeEach(group: OpenGroup, all: readonly Member[][], budget: WakeBudget): void {
    const { runAt = Number.POSITIVE_INFINITY } = group;
    const oldestIn = (part: Member[]): number => (part[0] as Member).at;
    // `orgloop run` makes due only the events that were waiting when it was called.
    const parts = group.firstAt <= runAt ? all.filter((part, index) => index === 0 || oldestIn(part) <= runAt) : all;
    const dead: Reason | undefined = this.#routing.routes.has(group.route) ? undefined : { code: 'route_removed' };
    group.wokeAt = this.#now;
    for (const [index, members] of parts.entries()) {
      if (budget.freeAt > this.#now) {
        // The other parts have served their cooldown, so they stay due, as they would after `orgloop run`.
        group.runAt = Math.max(group.runAt ?? 0, ...parts.slice(index).map(oldestIn));
        return;
      }
      // Strangers must not be able to use up the budget. The gate counts such a wake if it ever starts.
      if (!this.#take(group, members, dead).approval) budget.spend(this.#now);
    }
  }

  async #findStrangers(rule: ApprovalRule, members: Member[]): Promise<void> {
    const earlier = members.filter(({ outcome }) => !outcome);
    if (earlier.length === 0) return;
    const strangers = await this.#store.strangers(earlier, (arrived) => strangerIn(rule, arrived));
    for (const member of earlier) member.stranger = strangers.get(member.seq);
  }

  /** `members`, in parts that fill in `then.config` alike, and in the order of the parts' oldest events. */
  async #splitByConfig(group: OpenGroup, members: Member[]): Promise<Member[][]> {
    const { placeholders } = this.#policyOf(group);
    const earlier = members.filter(({ outcome }) => !outcome);
    const valuesOf = (event: OrgEvent): string => configValuesOf(placeholders, event);
    const stored = earlier.length > 0 ? await this.#store.configValues(group.route, earlier, valuesOf) : undefined;
    return [...groupBy(members, ({ seq, outcome }) => outcome?.configValues ?? stored?.get(seq)).values()];
  }

  /** Makes dead letters of those of an inbox's oldest events whose time is up. */
  async #expire(group: OpenGroup, oldest: Member[]): Promise<void> {
    const { ttlMs, maxBytes } = this.#policyOf(group);
    const expired = oldest.filter(({ at }, index) => index === 0 || at + ttlMs <= this.#now);
    for (const part of await this.#splitByConfig(group, withinBytes(expired, maxBytes)))
      this.#take(group, part, { code: 'inbox_expired' });
    // The actor is told again about what is left, but only once in each `inbox_ttl`, not for each event that expires.
    if (group.waiting === 0 || (group.wokeAt ?? 0) + ttlMs <= this.#now) group.wokeAt = undefined;
  }

  async #countStarts({ route, actor }: Group, budget: WakeBudget, { count }: Rate): Promise<void> {
    // The queue is read first, so a wake that the actor takes meanwhile is counted twice rather than not at all.
    const queued = await this.#store.queued(route, actor, count);
    budget.countStarts(await this.#store.starts(route), queued, this.#now);
  }

  /** Takes `members` out of their group, and makes one wake of them. */
  #take(group: OpenGroup, members: Member[], dead: Reason | undefined): NewWake {
    const taken = new Set(members);
    group.stored = group.stored?.filter((member) => !taken.has(member));
    group.fresh = group.fresh.filter((member) => !taken.has(member));
    group.waiting -= members.length;
    group.firstAt = (group.stored?.[0] ?? group.fresh[0])?.at ?? this.#now;
    // All that `orgloop run` asked for has been woken. If `runAt` stayed, a later event of the same millisecond would
    // skip the cooldown.
    if (group.waiting === 0 || group.firstAt > (group.runAt ?? 0)) group.runAt = undefined;
    const policy = this.#policyOf(group);
    const batched = modeOf(policy, group) !== 'each';
    const ordered = batched || (policy.key !== undefined && policy.mode !== 'inbox');
    return this.#wake(group.route, group.actor, members, { batched, key: ordered ? group.key : undefined, dead });
  }

  /** Makes the wake that tells an actor of its inbox. The events stay in the group until they are drained. */
  #notify(group: OpenGroup, about: Member[], budget: WakeBudget): void {
    const wake = this.#wake(group.route, group.actor, [], { batched: false, key: group.key });
    wake.events = about.map(({ seq }) => seq);
    wake.notice = inboxNotice(group, wake.id, this.#now);
    group.wokeAt = this.#now;
    budget.spend(this.#now);
  }

  #wake(route: Uid, actor: Uid, members: Member[], shape: Pick<NewWake, 'batched' | 'key' | 'dead'>): NewWake {
    const rule = this.#policyOf({ route }).approval;
    const approval = rule && needOf(rule, members);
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
      dead: shape.dead ?? (approval ? undefined : this.#overflow(route)),
      approval,
    };
    for (const { seq, bytes, outcome } of members) {
      wake.events.push(seq);
      wake.bytes += bytes;
      if (outcome) {
        outcome.state = 'woken';
        outcome.wake = wake;
      } else wake.collected.push(seq);
    }
    this.#eventsMoved += members.length;
    this.#wakes.push(wake);
    return wake;
  }

  #overflow(route: Uid): Reason | undefined {
    const free = this.#freePlaces.get(route);
    if (free === undefined) return undefined;
    this.#freePlaces.set(route, free - 1);
    const depth = this.#routing.routes.get(route)?.spec.then.delivery?.queue_depth as number;
    return free > 0 ? undefined : { code: 'queue_full', depth };
  }
}
