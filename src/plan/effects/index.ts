// Words the apply's actions for each node, with counts when the store could be asked.
import { groupBy } from '../../base/collections';
import { type Address, addressOf, nameOf } from '../../graph/address';
import type { ApplyAction } from '../../graph/apply-action';
import { findNode } from '../../graph/graph';
import type { ActorSpec, NodeSpec, RouteSpec, SourceSpec } from '../../graph/specs';
import { applyActions } from '../apply-actions';
import { differs, type GraphDiff, type NodeDiff } from '../diff';
import { sameValue } from '../equal';
import type { PluginFacts } from '../facts';
import { approvalOf, defaultBudget } from '../limits';
import { type Rename, renamer } from '../moves';
import type { Effect } from '../plan';
import { approvalEffects } from './approvals';
import { cursorEffect, endpointEffects } from './sources';
import { earlierPrompt, earlierTransforms, untilEffects } from './unchanged-work';
import { waitingEffects } from './waiting';
import { effectOn, type StoredWork, Work } from './work';

export class Effects {
  readonly #diff: GraphDiff;
  readonly #facts: PluginFacts;
  readonly #work: Work;
  readonly #rename: Rename;
  /** By the changed node under which the plan shows them. */
  readonly #actions: Map<Address, ApplyAction[]>;
  readonly #queuedByActor = new Map<string, number>();

  constructor(diff: GraphDiff, facts: PluginFacts, stored: StoredWork | undefined) {
    this.#diff = diff;
    this.#facts = facts;
    this.#work = new Work(stored);
    this.#rename = renamer(diff.moves);
    const changed = new Set(diff.nodes.map(({ address }) => address));
    // A route that has not changed is rescheduled only because its actor has.
    const shownUnder = ({ address }: ApplyAction): Address =>
      changed.has(address) ? address : `actor.${(diff.desired.nodes[address] as RouteSpec).then.actor}`;
    this.#actions = groupBy(applyActions(diff), shownUnder);
    for (const { route, actor = '', queued } of stored?.backlog.routes ?? []) {
      // The wakes of a route that leaves the actor are counted under that route.
      const successor = findNode(diff.desired, 'route', this.#rename('route', route))?.then.actor;
      if (successor !== this.#rename('actor', actor)) continue;
      this.#queuedByActor.set(actor, (this.#queuedByActor.get(actor) ?? 0) + queued);
    }
  }

  of({ address, before, after }: NodeDiff): Effect[] {
    if (!before) return [];
    const actions = this.#actions.get(address) ?? [];
    return [...this.#besideActions(before, after), ...actions.flatMap((each) => this.#word(each, before, after))];
  }

  #word(action: ApplyAction, before: NodeSpec, after: NodeSpec | undefined): Effect[] {
    switch (action.code) {
      case 'retry':
        return this.#retried(before as ActorSpec, after as ActorSpec);
      case 'redirect':
        return this.#redirected(before as RouteSpec, action.actor);
      case 'reschedule':
        if (before.kind === 'route') return this.#rescheduled(before, after as RouteSpec);
        return this.#rescheduledByActor(nameOf(action.address));
      case 'end-work':
        // An actor's work is told under its routes, each of which is removed or redirected with it.
        return before.kind === 'route' ? this.#ended(before) : [];
      case 'take-held': {
        const name = nameOf(action.address);
        const outcome = 'of the removed route with this name will be held on this one, unless already routed by it';
        const isRemoved = !findNode(this.#diff.applied, 'route', name);
        return this.#work.stored && isRemoved ? this.#work.effect('redirected', name, ['held'], outcome) : [];
      }
      case 'delete-cursor':
        return this.#hasCursor(before as SourceSpec) ? [{ code: 'cursor-lost', message: 'Its cursor is deleted' }] : [];
      case 'delete-memory':
        return before.kind === 'route' && this.#remembers(before)
          ? [{ code: 'memory-lost', message: 'What its transforms remember, such as duplicates, is deleted' }]
          : [];
      case 'delete-pause':
        return this.#work.isPaused(action.address)
          ? [{ code: 'pause-lost', message: 'It is paused, and whatever takes its place will not be' }]
          : [];
    }
  }

  /** What a change means although the apply does nothing about it. */
  #besideActions(before: NodeSpec, after: NodeSpec | undefined): Effect[] {
    if (before.kind === 'source') {
      const source = after as SourceSpec | undefined;
      const effects = endpointEffects(before, source, this.#facts);
      if (source && this.#hasCursor(before)) effects.push(cursorEffect(before, source, this.#diff, this.#facts));
      return effects;
    }
    if (!after) return [];
    if (before.kind === 'route') return this.#keptByRoute(before, after as RouteSpec);
    if (before.kind !== 'transform' || sameValue({ ...before, name: after.name }, after)) return [];
    return this.#work.routes
      .filter((name) => findNode(this.#diff.applied, 'route', name)?.transforms?.some(({ ref }) => ref === before.name))
      .flatMap((name) => earlierTransforms(name, this.#rename('route', name), this.#work));
  }

  #keptByRoute(before: RouteSpec, after: RouteSpec): Effect[] {
    const effects: Effect[] = [];
    if (before.name !== after.name) {
      effects.push({ code: 'carried', message: 'Its queue, timers and dedup memory move with it' });
    }
    effects.push(...earlierPrompt(before, after, this.#work));
    effects.push(...this.#ofApproval(before, after));
    effects.push(...untilEffects(before, after, this.#work));
    if (!sameValue(before.transforms, after.transforms)) {
      effects.push(...earlierTransforms(before.name, after.name, this.#work));
    }
    return effects;
  }

  #ofApproval(before: RouteSpec, after: RouteSpec): Effect[] {
    const was = approvalOf(before, this.#diff.applied, this.#facts);
    const is = approvalOf(after, this.#diff.desired, this.#facts);
    return approvalEffects(before, after, { was, is, work: this.#work });
  }

  #retried(before: ActorSpec, after: ActorSpec): Effect[] {
    const queued = this.#work.stored && (this.#queuedByActor.get(before.name) ?? 0);
    const within = after.spend === undefined ? '' : ` and as far as ${after.spend} allows`;
    return differs({ ...before, name: after.name }, after, this.#diff)
      ? effectOn('retried', queued, ['queued'], `will be tried at once, with the new settings${within}`)
      : effectOn('carried', queued, ['queued'], 'will move with it, and be tried at once');
  }

  #redirected(route: RouteSpec, actor: Address): Effect[] {
    const work = this.#work;
    const formerName = this.#diff.moves.find(({ to }) => to === actor)?.from ?? actor;
    const isPaused = work.isPaused(formerName);
    const outcome = `will go to ${actor} instead${isPaused ? ', which is paused' : ''}`;
    const effects = work.effect('redirected', route.name, ['queued'], outcome);
    if (work.stored || route.wake) effects.push(...work.effect('redirected', route.name, ['waiting'], outcome));
    if (work.stored) effects.push(...work.effect('redirected', route.name, ['pending', 'held'], outcome));
    if (work.stored) effects.push(...work.effect('redirected', route.name, ['unapproved'], outcome));
    if (work.count(route.name, ['queued']) && approvalOf(route, this.#diff.applied, this.#facts) !== 'never')
      effects.push({ code: 'redirected', message: 'A queued wake that was approved will need approval again' });
    if (work.isPaused(`actor.${route.then.actor}`) && !isPaused && !work.isPaused(addressOf(route))) {
      const message = `The pause of actor.${route.then.actor} no longer holds back its wakes`;
      effects.push({ code: 'pause-lost', message });
    }
    return effects;
  }

  #rescheduled(before: RouteSpec, after: RouteSpec): Effect[] {
    const { applied, desired } = this.#diff;
    return waitingEffects(before, after, {
      diff: this.#diff,
      work: this.#work,
      oldBudget: before.wake?.budget ?? defaultBudget(before, applied, this.#facts),
      budget: after.wake?.budget ?? defaultBudget(after, desired, this.#facts),
    });
  }

  #rescheduledByActor(name: string): Effect[] {
    const route = findNode(this.#diff.desired, 'route', name) as RouteSpec;
    const effects = this.#work.stored ? [...this.#rescheduled(route, route), ...this.#ofApproval(route, route)] : [];
    return effects.map((effect) => ({ ...effect, message: `On route.${name}, ${effect.message}` }));
  }

  #ended({ name, wake }: RouteSpec): Effect[] {
    const work = this.#work;
    const effects = work.effect('dead-letters', name, ['queued'], 'will become dead letters');
    if (work.stored || wake)
      effects.push(...work.effect('dead-letters', name, ['waiting'], 'will become dead letters'));
    if (work.stored) {
      effects.push(...work.effect('dead-letters', name, ['unapproved'], 'will become dead letters'));
      effects.push(...work.effect('dead-letters', name, ['pending', 'held'], 'will be held until the route is back'));
    }
    return effects;
  }

  #hasCursor(source: SourceSpec): boolean {
    return this.#work.stored?.backlog.cursors.includes(source.name) ?? this.#facts.intake(source).poll !== undefined;
  }

  #remembers({ transforms = [] }: RouteSpec): boolean {
    const specs = transforms.flatMap(({ ref }) => findNode(this.#diff.applied, 'transform', ref) ?? []);
    return specs.some((spec) => this.#facts.remembers(spec));
  }
}
