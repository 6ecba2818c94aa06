const PER_SCRIPT = 8;
const IN_TOTAL = 32;

let total = 0;
/** The scripts that have a run waiting, in the order in which they get the next free slots. */
const contenders = new Set<Slots>();

/** Bounds how many runs one script, and all together, have at once. A script with none may always start one. */
export class Slots {
  #running = 0;
  readonly #waiting: (() => void)[] = [];

  async run<Result>(task: () => Promise<Result>): Promise<Result> {
    await new Promise<void>((start) => {
      this.#waiting.push(start);
      contenders.add(this);
      Slots.#grant();
    });
    try {
      return await task();
    } finally {
      this.#running--;
      total--;
      Slots.#grant();
    }
  }

  static #grant(): void {
    for (const slots of contenders) {
      if (slots.#running > 0 && (slots.#running >= PER_SCRIPT || total >= IN_TOTAL)) continue;
      slots.#running++;
      total++;
      slots.#waiting.shift()?.();
      // Adding it again moves it to the end of the set, so that every other script gets a slot before it gets another.
      contenders.delete(slots);
      if (slots.#waiting.length > 0) contenders.add(slots);
    }
  }
}
