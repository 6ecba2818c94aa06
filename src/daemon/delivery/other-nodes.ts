import type { WorkLoop } from '../../base/work-loop';
import type { RunningWake } from '../../engine/gate/former-attempts';
import type { Gate } from '../../engine/gate/gate';
import type { Reply } from '../../store/peers';
import type { Runtime } from '../runtime';

/** Asks the other daemons which attempts they have under way. */
export type AskRunning = () => Promise<Reply<RunningWake[]>[]>;

const ASK_EVERY_MS = 1000;

/**
 * Tells the gate what other daemons are still sending after an apply has removed a route or given it another actor.
 * The new actor may be served here, and without this it would start the same wakes or keys a second time.
 */
export class OtherNodes {
  readonly #loop: WorkLoop;
  /** By node. One that does not answer keeps what it last reported, until it has left the cluster. */
  #running = new Map<string, RunningWake[]>();
  #requests = 0;
  #answered = 0;

  constructor(runtime: Runtime, gate: Gate, ask: AskRunning, onAnswer: () => void) {
    this.#loop = runtime.faults.loop('Cannot ask the other nodes what they are delivering', async () => {
      const requests = this.#requests;
      const replies = await ask();
      this.#running = new Map(replies.map(({ node, answer }) => [node.id, answer ?? this.#running.get(node.id) ?? []]));
      const mustAskAgain = gate.setRunningElsewhere([...this.#running.values()].flat());
      this.#answered = requests;
      onAnswer();
      return mustAskAgain ? runtime.clock.now() + ASK_EVERY_MS : undefined;
    });
  }

  /** No wake may start while this is true. */
  get isAwaited(): boolean {
    return this.#answered < this.#requests;
  }

  /** Asks now, and again until none of their attempts can hold back a wake here. */
  ask(): void {
    this.#requests++;
    this.#loop.trigger();
  }

  stop(): Promise<void> {
    return this.#loop.stop();
  }
}
