/**
 * A long-lived map of short-lived values. A plain `Map` keeps references to deleted values in the tables that it has
 * outgrown, until the next full collection. Here each value is in a cell that is emptied, so it can be freed at once.
 */
export class TransientMap<Key, Value> {
  readonly #cells = new Map<Key, { value: Value | undefined }>();

  get(key: Key): Value | undefined {
    return this.#cells.get(key)?.value;
  }

  set(key: Key, value: Value): void {
    this.#cells.set(key, { value });
  }

  /** Removes a value, and gives it. */
  take(key: Key): Value | undefined {
    const cell = this.#cells.get(key);
    if (!cell) return undefined;
    const { value } = cell;
    cell.value = undefined;
    this.#cells.delete(key);
    return value;
  }

  values(): Value[] {
    return Array.from(this.#cells.values(), ({ value }) => value as Value);
  }
}
