/**
 * A map for values that soon leave again. V8 chains each table that a `Map` has outgrown to the next, entries and all,
 * so whatever passes through a long-lived one survives until a full collection. Here a value that leaves is let go.
 */
export class PassingMap<Key, Value> {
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
