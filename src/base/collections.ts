/** The value under `key`, which is made and kept if there is none. */
export function obtain<K, V>(
  map: { get(key: K): V | undefined; set(key: K, value: V): unknown },
  key: K,
  make: () => V,
): V {
  let value = map.get(key);
  if (value === undefined) {
    value = make();
    map.set(key, value);
  }
  return value;
}

export function groupBy<K, V>(items: Iterable<V>, keyOf: (item: V) => K): Map<K, V[]> {
  const groups = new Map<K, V[]>();
  for (const item of items) obtain(groups, keyOf(item), () => []).push(item);
  return groups;
}

export function distinct<T>(items: Iterable<T>): T[] {
  return [...new Set(items)];
}

/** The longest start of `items` within `limit` bytes, and never less than one item. */
export function withinBytes<T extends { bytes: number }>(items: readonly T[], limit: number): T[] {
  let total = 0;
  const over = items.findIndex(({ bytes }) => {
    total += bytes;
    return total > limit;
  });
  return items.slice(0, over === -1 ? items.length : Math.max(1, over));
}

export function bytesOf(items: readonly { bytes: number }[]): number {
  return items.reduce((total, { bytes }) => total + bytes, 0);
}
