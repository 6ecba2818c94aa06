import type { QueuedWake } from '../../graph/queue';
import type { Uid } from '../../graph/revision';
import { keyOfGroup } from '../../graph/turn';
import type { Rules } from './rules';

export type RunningWake = Pick<QueuedWake, 'seq' | 'actor' | 'route' | 'orderKey'>;

/**
 * The attempts, on any daemon, that are still under way after an apply removed their route or gave it another actor.
 * A rename without `moved` looks like that, and the node with the new name must not start work beside them.
 */
export class FormerAttempts {
  #rules: Rules = { routes: new Map(), actors: new Map() };
  #here: RunningWake[] = [];
  #elsewhere: RunningWake[] = [];
  /** For a removed route or actor, the nodes that the same apply added. One of them may be it under a new name. */
  #addedInPlaceOf = new Map<Uid, ReadonlySet<Uid>>();
  all: readonly RunningWake[] = [];

  /** Says whether the new rules remove or redirect anything, so that other daemons may have such attempts too. */
  follow(rules: Rules, running: readonly RunningWake[]): boolean {
    const earlier = this.#rules;
    const removed = uidsOf(earlier).filter((uid) => !has(rules, uid));
    const added = new Set(uidsOf(rules).filter((uid) => !has(earlier, uid)));
    const inUse = new Set(this.all.flatMap(({ route, actor }) => [route, actor]));
    if (removed.length > 0) this.#addedInPlaceOf = new Map([...this.#addedInPlaceOf].filter(([uid]) => inUse.has(uid)));
    for (const uid of removed) this.#addedInPlaceOf.set(uid, added);

    this.#rules = rules;
    this.#here = running.filter((attempt) => this.#isFormer(attempt));
    this.setElsewhere(this.#elsewhere);
    return [...earlier.routes].some(([uid, { actor }]) => rules.routes.get(uid)?.actor !== actor);
  }

  /** Takes all that other daemons have under way, and says how many of those are former attempts. */
  setElsewhere(running: readonly RunningWake[]): number {
    this.#elsewhere = running.filter((attempt) => this.#isFormer(attempt));
    this.all = [...this.#here, ...this.#elsewhere];
    return this.#elsewhere.length;
  }

  /** Says whether it was one. */
  remove(seq: number): boolean {
    if (!this.#here.some((attempt) => attempt.seq === seq)) return false;
    this.#here = this.#here.filter((attempt) => attempt.seq !== seq);
    this.all = [...this.#here, ...this.#elsewhere];
    return true;
  }

  /** How many count against this actor's concurrency, because it has replaced theirs. */
  inheritedBy(actor: Uid): number {
    return this.all.length === 0 ? 0 : this.all.filter((attempt) => this.#replaces(actor, attempt)).length;
  }

  hasKeyOf({ actor, route, orderKey }: RunningWake): boolean {
    return this.all.some((attempt) => {
      if (orderKey === null || attempt.orderKey === null) return false;
      if (attempt.route === route) return attempt.orderKey === orderKey;
      return (
        this.#addedInPlaceOf.get(attempt.route)?.has(route) &&
        (attempt.actor === actor || this.#replaces(actor, attempt)) &&
        keyOfGroup(attempt.orderKey) === keyOfGroup(orderKey)
      );
    });
  }

  #isFormer({ route, actor }: RunningWake): boolean {
    return this.#rules.routes.get(route)?.actor !== actor;
  }

  #replaces(actor: Uid, attempt: RunningWake): boolean {
    if (this.#rules.actors.has(attempt.actor)) return false;
    const route = this.#rules.routes.get(attempt.route);
    return route ? route.actor === actor : (this.#addedInPlaceOf.get(attempt.actor)?.has(actor) ?? false);
  }
}

function uidsOf({ routes, actors }: Rules): Uid[] {
  return [...routes.keys(), ...actors.keys()];
}

function has({ routes, actors }: Rules, uid: Uid): boolean {
  return routes.has(uid) || actors.has(uid);
}
