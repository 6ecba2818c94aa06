/** Runs the tasks for one path one after another, whichever logger they come from. */
export class PathQueues {
  readonly #last = new Map<string, Promise<unknown>>();

  run<Result>(path: string, task: () => Promise<Result>): Promise<Result> {
    const result = (this.#last.get(path) ?? Promise.resolve()).then(task);
    const forget = (): void => {
      if (this.#last.get(path) === settled) this.#last.delete(path);
    };
    const settled: Promise<void> = result.then(forget, forget);
    this.#last.set(path, settled);
    return result;
  }
}
