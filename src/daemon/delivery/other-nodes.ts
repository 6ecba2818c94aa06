import { distinct } from '../../base/collections';
import type { Uid } from '../../graph/revision';
import type { DueWake } from '../../store/wakes';
import type { Runtime } from '../runtime';

/** The seqs of these routes' wakes that other daemons have in flight. */
export type AskFlights = (routes: Uid[]) => Promise<number[]>;

const ASK_EVERY_MS = 1000;

/**
 * Wakes that an apply gave to this actor while another daemon was sending them to the former one. To send them too
 * would wake two actors for one event, and let the next of their key start before they have ended.
 */
export class Strays {
  readonly #runtime: Runtime;
  readonly #ask: AskFlights;
  /** By route, the version of it that the others were last asked about. */
  readonly #asked = new Map<Uid, number | undefined>();
  #routes: Uid[] = [];
  seqs: number[] = [];
  /** When to ask whether they have landed. */
  lookAt = Number.POSITIVE_INFINITY;

  constructor(runtime: Runtime, ask: AskFlights) {
    this.#runtime = runtime;
    this.#ask = ask;
  }

  /** Whether it had to ask about any of these, which leaves the list out of date. */
  async inquire(actor: Uid, wakes: readonly DueWake[]): Promise<boolean> {
    const { topology, store } = this.#runtime;
    if (!store.database.peers) return false;
    const routeOf = (uid: Uid) => topology?.routing.routes.get(uid);
    const doubtful = wakes.filter(({ route: uid, serial }) => {
      const route = routeOf(uid);
      // With another actor, the route has been changed by an apply that this daemon is still loading.
      return route && this.#asked.get(uid) !== route.since && (serial < route.since || route.actor !== actor);
    });
    if (doubtful.length === 0) return false;
    this.#routes = distinct([...this.#routes, ...doubtful.map(({ route }) => route)]);
    await this.look();
    for (const { route } of doubtful) this.#asked.set(route, routeOf(route)?.since);
    return true;
  }

  async look(): Promise<void> {
    this.seqs = await this.#ask(this.#routes);
    if (this.seqs.length === 0) this.#routes = [];
    this.lookAt = this.seqs.length === 0 ? Number.POSITIVE_INFINITY : this.#runtime.clock.now() + ASK_EVERY_MS;
  }
}
