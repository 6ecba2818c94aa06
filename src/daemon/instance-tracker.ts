import type { Instance } from '../sdk/plugin';

/** Closes a plugin instance that an apply has replaced, once the work that it had begun is over. */
export class InstanceTracker {
  readonly #users = new Map<Instance, number>();
  readonly #retired = new Set<Instance>();
  readonly #closing = new Set<Promise<void>>();
  readonly #onError: (error: unknown) => void;

  constructor(onError: (error: unknown) => void) {
    this.#onError = onError;
  }

  acquire(instance: Instance): void {
    this.#users.set(instance, (this.#users.get(instance) ?? 0) + 1);
  }

  release(instance: Instance): void {
    const users = (this.#users.get(instance) ?? 1) - 1;
    if (users > 0) this.#users.set(instance, users);
    else if (this.#users.delete(instance) && this.#retired.delete(instance)) this.#close(instance);
  }

  async during<T>(instances: readonly Instance[], work: () => Promise<T>): Promise<T> {
    for (const instance of instances) this.acquire(instance);
    try {
      return await work();
    } finally {
      for (const instance of instances) this.release(instance);
    }
  }

  retire(instances: readonly Instance[]): void {
    for (const instance of instances) {
      if (this.#users.has(instance)) this.#retired.add(instance);
      else this.#close(instance);
    }
  }

  /** Closes all that is retired, in use or not. */
  async closeAll(): Promise<void> {
    for (const instance of this.#retired) this.#close(instance);
    this.#retired.clear();
    await Promise.all(this.#closing);
  }

  #close(instance: Instance): void {
    const closing = (async () => instance.close?.())()
      .catch(this.#onError)
      .finally(() => this.#closing.delete(closing));
    this.#closing.add(closing);
  }
}
