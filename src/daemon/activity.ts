import { obtain } from '../base/collections';
import type { ActorHealth, Misdirected, Preparation, RouteActivity, SourceHealth } from '../control/api';
import type { Route } from '../engine/routing';
import type { FailedStep } from '../graph/records';
import type { Uid } from '../graph/revision';
import type { EndedRun } from '../graph/run';

type SourceActivity = Omit<SourceHealth, 'name' | 'plugin' | 'polled' | 'paths' | 'pollInterval' | 'status'>;
type ActorActivity = Pick<ActorHealth, 'delivered' | 'failed' | 'lastError' | 'lastErrorCode' | 'lastCause'>;

/** Counts since this daemon started. */
export class Activity {
  readonly routes = new Map<Uid, Omit<RouteActivity, 'name'>>();
  /** By route. A route's list is forgotten when an apply changes the route or its transforms. */
  readonly failedSteps = new Map<Uid, { since: number; steps: FailedStep[] }>();
  readonly #sources = new Map<Uid, SourceActivity>();
  readonly #actors = new Map<Uid, ActorActivity>();
  /** Set by whoever measures attempts, as the metrics do. */
  onAttempt: ((route: string, actor: string, ms: number) => void) | undefined;
  onRun: ((actor: string, run: EndedRun) => void) | undefined;
  /** Why the store could not be written the last time that it was tried, if it could not. */
  storeError: string | undefined;
  /** Why this daemon cannot run the revision that another has applied, if it cannot. It does no work meanwhile. */
  revisionError: string | undefined;
  misdirected: Misdirected | undefined;
  /** Set while a revision is being prepared. */
  preparation: (() => Preparation) | undefined;

  source(uid: Uid): SourceActivity {
    return obtain(this.#sources, uid, () => ({ events: 0, failures: 0, errors: 0, refused: 0 }));
  }

  actor(uid: Uid): ActorActivity {
    return obtain(this.#actors, uid, () => ({ delivered: 0, failed: 0 }));
  }

  failedStepsOf({ uid, since }: Route): FailedStep[] | undefined {
    const known = this.failedSteps.get(uid);
    return known?.since === since ? known.steps : undefined;
  }

  route(uid: Uid): Omit<RouteActivity, 'name'> {
    return obtain(this.routes, uid, () => ({ matched: 0, dropped: 0, wakes: 0 }));
  }
}
