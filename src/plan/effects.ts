// What the daemon does with queued work and cursors when it applies a change.
import { distinct } from '../base/collections';
import { counted } from '../base/text';
import { DEFAULTS } from '../graph/defaults';
import { findNode } from '../graph/graph';
import type { Backlog, RouteBacklog } from '../graph/records';
import type { ActorSpec, NodeSpec, RouteSpec, SourceSpec, TransformSpec, WakeSpec } from '../graph/specs';
import { isLiteralName, mentionsVariable, referencesIn } from '../graph/variables';
import { watchedBy } from '../graph/watched';
import { type GraphDiff, type NodeDiff, usesAny } from './diff';
import { sameValue } from './equal';
import type { PluginFacts } from './facts';
import { type Rename, renamer } from './moves';
import type { Effect } from './plan';

const REMEMBERING = new Set(['dedup', 'rate-limit']);

/** Without a backlog, as when comparing with a git ref, effects are told of "any" work rather than counted. */
export class Effects {
  readonly #diff: GraphDiff;
  readonly #facts: PluginFacts;
  readonly #backlog: Backlog | undefined;
  readonly #byRoute: Map<string, RouteBacklog>;
  readonly #rename: Rename;

  constructor(diff: GraphDiff, facts: PluginFacts, backlog: Backlog | undefined) {
    this.#diff = diff;
    this.#facts = facts;
    this.#backlog = backlog;
    this.#byRoute = new Map(backlog?.routes.map((each) => [each.route, each]));
    this.#rename = renamer(diff.moves);
  }

  of({ before, after }: NodeDiff): Effect[] {
    if (before?.kind === 'source') return this.#source(before, after as SourceSpec | undefined);
    if (before?.kind === 'actor' && after) return this.#actor(before, after as ActorSpec);
    if (before?.kind === 'transform' && after) return this.#transform(before, after);
    if (before?.kind !== 'route') return [];
    return after ? this.#route(before, after as RouteSpec) : this.#removedRoute(before);
  }

  #source(before: SourceSpec, after: SourceSpec | undefined): Effect[] {
    const effects: Effect[] = [];
    const { poll, push } = this.#facts.intake(before);
    if (push && before.name !== after?.name) {
      const instead = after ? `; senders must use /webhook/${after.name}` : '';
      effects.push({ code: 'endpoint', message: `Requests to /webhook/${before.name} will be refused${instead}` });
    }
    if (!(this.#backlog ? this.#backlog.cursors.includes(before.name) : poll)) return effects;
    if (!after) return [...effects, { code: 'cursor-lost', message: 'Its cursor is deleted' }];
    return [...effects, this.#cursor(before, after)];
  }

  #cursor(before: SourceSpec, after: SourceSpec): Effect {
    const afresh = (why: string): Effect => ({ code: 'cursor-lost', message: `Its cursor starts afresh${why}` });
    if (before.plugin !== after.plugin) return afresh(', because its connector changes');
    let doubtful: string | undefined;
    for (const key of this.#facts.cursorKeys(after)) {
      const [old, now] = [watchedBy(before.config[key]), watchedBy(after.config[key])];
      const isRewritten = !sameValue(old, now);
      // Text that moves into a variable, or from one to another, may well keep its value.
      if (isRewritten && mentionsVariable([old, now])) doubtful ??= key;
      else if (isRewritten || usesAny(now, this.#diff.redirected)) return afresh(`, because its ${key} changes`);
    }
    if (doubtful) return afresh(`, unless its ${doubtful} comes to the same value as before`);
    return { code: 'cursor-kept', message: 'Its cursor is kept' };
  }

  #actor(before: ActorSpec, after: ActorSpec): Effect[] {
    const queued = this.#backlog?.routes.reduce((sum, each) => sum + (each.actor === before.name ? each.queued : 0), 0);
    return this.#differs({ ...before, name: after.name }, after)
      ? concerning('retried', queued, 'queued wake', 'will be tried at once, with the new settings')
      : concerning('carried', queued, 'queued wake', 'will move with it');
  }

  #route(before: RouteSpec, after: RouteSpec): Effect[] {
    const effects: Effect[] = [];
    const [queued, waiting] = [this.#count(before, ['queued']), this.#count(before, ['waiting'])];
    if (before.name !== after.name) {
      effects.push({ code: 'carried', message: 'Its queue, timers and dedup memory move with it' });
    }
    if (this.#rename('actor', before.then.actor) !== after.then.actor) {
      effects.push(...concerning('redirected', queued, 'queued wake', `will go to actor.${after.then.actor} instead`));
    }
    if (!sameValue(before.with, after.with) || !sameValue(before.then.config, after.then.config)) {
      effects.push(...concerning('unaffected', queued, 'queued wake', 'will keep the earlier prompt and then.config'));
      for (const fallback of configFallbacks(before, after))
        effects.push(...concerning('reconfigured', queued, 'queued wake', fallback));
    }
    if (!sameValue(before.transforms, after.transforms)) effects.push(...this.#earlierTransforms(before, after.name));
    if (this.#differs(before.wake, after.wake) && (before.wake || waiting)) {
      effects.push(...concerning('rescheduled', waiting, 'waiting event', dueUnder(after.wake)));
    }
    return effects;
  }

  #transform(before: TransformSpec, after: NodeSpec): Effect[] {
    if (sameValue({ ...before, name: after.name }, after)) return [];
    return (this.#backlog?.routes ?? []).flatMap(({ route: name }) => {
      const route = findNode(this.#diff.applied, 'route', name);
      const usesIt = route?.transforms?.some(({ ref }) => ref === before.name);
      return route && usesIt ? this.#earlierTransforms(route, this.#rename('route', name)) : [];
    });
  }

  /** Matters when the change is the cure for a slow script: its backlog would not otherwise get the cure. */
  #earlierTransforms(route: RouteSpec, newName: string): Effect[] {
    const fate = `will keep the earlier transforms, unless you then run "orgloop queue release --route ${newName}"`;
    return concerning('unaffected', this.#count(route, ['pending']) ?? 0, 'pending event', fate);
  }

  #removedRoute(route: RouteSpec): Effect[] {
    const [waiting, unjudged] = [this.#count(route, ['waiting']), this.#count(route, ['pending', 'held'])];
    const effects = this.#backlog
      ? [
          ...concerning('dead-letters', this.#count(route, ['queued']), 'queued wake', 'will become dead letters'),
          ...concerning('dead-letters', waiting, 'waiting event', 'will become dead letters'),
          ...concerning('dead-letters', unjudged, 'pending or held event', 'will be held until the route is back'),
        ]
      : concerning('dead-letters', undefined, 'queued wakes and waiting event', 'will become dead letters');
    const plugins = route.transforms?.map(({ ref }) => findNode(this.#diff.applied, 'transform', ref)?.plugin ?? '');
    if (plugins?.some((plugin) => REMEMBERING.has(plugin))) {
      effects.push({ code: 'memory-lost', message: 'Its dedup and rate-limit memory is deleted' });
    }
    return effects;
  }

  #count(route: RouteSpec, states: ('queued' | 'waiting' | 'pending' | 'held')[]): number | undefined {
    const backlog = this.#byRoute.get(route.name);
    return this.#backlog && states.reduce((sum, state) => sum + (backlog?.[state] ?? 0), 0);
  }

  #differs(before: unknown, after: unknown): boolean {
    return !sameValue(before, after) || usesAny(after, this.#diff.revalued);
  }
}

function concerning(code: Effect['code'], count: number | undefined, noun: string, fate: string): Effect[] {
  if (count === undefined) return [{ code, message: `Any ${noun}s ${fate}` }];
  const agreed = count === 1 ? fate.replace('dead letters', 'a dead letter').replace('their', 'its') : fate;
  return count === 0 ? [] : [{ code, count, message: `${counted(count, noun)} ${agreed}` }];
}

/** What queued wakes do about each setting of their `then.config` that needs a variable which the route has dropped. */
function configFallbacks(before: RouteSpec, after: RouteSpec): string[] {
  const kept = new Set(referencesIn(after).map(({ name }) => name));
  return Object.entries(before.then.config ?? {}).flatMap(([key, value]) => {
    const dropped = referencesIn(value).filter(
      ({ name, fallback }) => fallback === undefined && !kept.has(name) && !isLiteralName(name),
    );
    if (dropped.length === 0) return [];
    const instead = after.then.config?.[key] === undefined ? `do without ${key}` : `take the new ${key}`;
    return `will ${instead} if ${distinct(dropped.map(({ name }) => name)).join(' or ')} is no longer set`;
  });
}

function dueUnder(wake: WakeSpec | undefined): string {
  if (!wake?.mode)
    return `will be due at once${wake?.budget && wake.budget !== 'none' ? `, within ${wake.budget}` : ''}`;
  const kept = 'will keep their group and arrival time, and be due';
  if (wake.mode === 'digest') {
    return wake.schedule ? `${kept} at the next "${wake.schedule}"` : `${kept} only when "orgloop run" asks`;
  }
  const quiet = wake.wait ? ` and ${wake.wait} of quiet` : '';
  return `${kept} after a cooldown of ${wake.cooldown ?? DEFAULTS.wake.cooldown}${quiet}`;
}
