/** Runs the tasks for one path one after another, in the order that they were given. */
export class PathQueues {
  readonly #last = new Map<string, Promise<unknown>>();

  isBusy(path: string): boolean {
    return this.#last.has(path);
  }

  run<Result>(path: string, task: () => Promise<Result>): Promise<Result> {
    const result = (this.#last.get(path) ?? Promise.resolve()).then(task);
    const forget = (): void => {
      if (this.#last.get(path) === settled) this.#last.delete(path);
    };
    // This is attached before any handler of the caller, so a caller that awaits the last task finds the path free.
    const settled: Promise<void> = result.then(forget, forget);
    this.#last.set(path, settled);
    return result;
  }
}
