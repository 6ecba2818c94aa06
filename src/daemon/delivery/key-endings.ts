// The actor's part of `wake.until`: it cancels the key's run, and has the actor remove what it keeps for the key.
import type { TransientMap } from '../../base/transient-map';
import { groupId } from '../../graph/turn';
import type { EndedKeyNote } from '../../store/ended-keys';
import type { Runtime } from '../runtime';
import type { LiveActor } from '../topology';
import type { WakeDelivery } from './wake-delivery';

/** By the wake's seq. */
export type Deliveries = TransientMap<number, WakeDelivery>;

export class KeyEndings {
  readonly #runtime: Runtime;
  readonly #deliveries: Deliveries;
  /** The event and route of each ending that is being carried out. */
  readonly #underWay = new Set<string>();

  constructor(runtime: Runtime, deliveries: Deliveries) {
    this.#runtime = runtime;
    this.#deliveries = deliveries;
  }

  /**
   * Call it only when no wake of the actor has been read but not yet sent, since such a wake would not be cancelled.
   */
  async follow(actor: LiveActor): Promise<void> {
    const { store, topology, daemonLog } = this.#runtime;
    if (!topology?.routing.endsKeys) return;
    for (const note of await store.endedKeys.of(actor.uid)) {
      const name = `${note.seq} ${note.route}`;
      if (this.#underWay.has(name)) continue;
      const cancelled = await this.#cancelRuns(note);
      this.#underWay.add(name);
      // The note stays in the store after a failure, so this is tried again at the next ending, apply or start.
      void this.#cleanUp(actor, note, cancelled)
        .catch((error) => daemonLog.report('system.warning', `${actor.name} cannot end the key ${note.key}`, error))
        .finally(() => this.#underWay.delete(name));
    }
  }

  /** Cancels the key's attempts, and gives a promise for each that resolves once its result is on disk. */
  async #cancelRuns(note: EndedKeyNote): Promise<Promise<void>[]> {
    const running = this.#deliveries.values().filter(({ due }) => due.orderKey === groupId(note));
    // A wake that is still queued was made after the ending, as for a pull request that was reopened.
    const later = await this.#runtime.store.wakes.queued(running.map(({ due }) => due.id));
    const ended = running.filter(({ due }) => !later.some(({ id }) => id === due.id));
    for (const delivery of ended) delivery.cancel(note.reason);
    return ended.map(({ recorded }) => recorded);
  }

  async #cleanUp({ instance }: LiveActor, note: EndedKeyNote, cancelled: Promise<void>[]): Promise<void> {
    const { store, instanceTracker } = this.#runtime;
    await instanceTracker.during([instance], async () => {
      await Promise.all(cancelled);
      await instance.endKey?.(note.key);
      await store.endedKeys.remove(note);
    });
  }
}
