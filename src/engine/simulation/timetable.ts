import TinyQueue from 'tinyqueue';

interface Entry<Key> {
  key: Key;
  at: number;
}

/** When each of many things is due. Those that are due together come in the order of their keys, as in the store. */
export class Timetable<Key extends string | number> {
  readonly #current = new Map<Key, Entry<Key>>();
  /** May still hold entries that have been replaced, which are skipped when they surface. */
  #queue = this.#requeue();

  set(key: Key, at: number | undefined): void {
    if (this.#current.get(key)?.at === at) return;
    if (at === undefined) return void this.#current.delete(key);
    const entry = { key, at };
    this.#current.set(key, entry);
    this.#queue.push(entry);
    if (this.#queue.length > 2 * this.#current.size + 64) this.#queue = this.#requeue();
  }

  get nextAt(): number | undefined {
    return this.#first()?.at;
  }

  /** Longest overdue first. They stay due until they are set again. */
  due(now: number, limit: number): Key[] {
    const found: Entry<Key>[] = [];
    while (found.length < limit && (this.nextAt ?? Number.POSITIVE_INFINITY) <= now) {
      found.push(this.#queue.pop() as Entry<Key>);
    }
    for (const entry of found) this.#queue.push(entry);
    return found.map(({ key }) => key);
  }

  #first(): Entry<Key> | undefined {
    let first = this.#queue.peek();
    for (; first && this.#current.get(first.key) !== first; first = this.#queue.peek()) this.#queue.pop();
    return first;
  }

  #requeue(): TinyQueue<Entry<Key>> {
    return new TinyQueue([...this.#current.values()], (a, b) => a.at - b.at || (a.key < b.key ? -1 : 1));
  }
}
