interface Claim {
  bytes: number;
  enter(): void;
}

/** A number of bytes that callers borrow in the order of their asking. A claim larger than the pool is served alone. */
export class MemoryPool {
  readonly #capacity: number;
  readonly #urgent: Claim[] = [];
  readonly #others: Claim[] = [];
  #taken = 0;

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  /** `take`, if that needs no waiting. */
  tryTake(bytes: number): boolean {
    if (this.#isAwaited || !this.#fits(bytes)) return false;
    this.#taken += bytes;
    return true;
  }

  async take(bytes: number, { urgent = false } = {}): Promise<void> {
    if (this.tryTake(bytes)) return;
    await new Promise<void>((enter) => {
      (urgent ? this.#urgent : this.#others).push({ bytes, enter });
      this.#admitSoon();
    });
  }

  give(bytes: number): void {
    this.#taken -= bytes;
    if (this.#isAwaited) this.#admitSoon();
  }

  async during<T>(bytes: number, work: () => Promise<T>, options?: { urgent: boolean }): Promise<T> {
    await this.take(bytes, options);
    return work().finally(() => this.give(bytes));
  }

  get #isAwaited(): boolean {
    return this.#urgent.length + this.#others.length > 0;
  }

  #fits(bytes: number): boolean {
    return this.#taken === 0 || this.#taken + bytes <= this.#capacity;
  }

  /** Claims are served in a later pass of the event loop, or a run of them could starve the work that needs no memory. */
  #admitSoon(): void {
    setImmediate(() => {
      for (const queue of [this.#urgent, this.#others]) {
        for (let [next] = queue; next; [next] = queue) {
          if (!this.#fits(next.bytes)) return;
          queue.shift();
          this.#taken += next.bytes;
          next.enter();
        }
      }
    });
  }
}
