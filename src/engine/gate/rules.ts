import type { Rate, SpendLimit } from '../../base/units';
import { DEFAULTS } from '../../graph/defaults';
import type { Uid } from '../../graph/revision';
import type { ActorSpec, DeliverySpec } from '../../graph/specs';

/** What the gate needs to know of a route. The engine's `Route` has this shape. */
export interface RouteRules {
  name: string;
  actor: Uid;
  spec: { then: { delivery?: DeliverySpec } };
  policy: { budget?: Rate };
}

export interface ActorRules {
  name: string;
  concurrency: number;
  spend?: SpendLimit;
}

/** The routes and actors of one revision, by uid. */
export interface Rules {
  routes: ReadonlyMap<Uid, RouteRules>;
  actors: ReadonlyMap<Uid, ActorRules>;
}

export function concurrencyOf({ concurrency }: Pick<ActorSpec, 'concurrency'>, isAgent = false): number {
  return concurrency ?? (isAgent ? DEFAULTS.agent : DEFAULTS.actor).concurrency;
}
