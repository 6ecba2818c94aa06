// One edit to a module changes the same node in each of its instances. A plan shows those nodes together.
import { groupBy } from '../base/collections';

export interface InstanceGroup<Item> {
  /** The name that they share, with a star for each part that differs, as in `route.team.*.outage`. */
  pattern: string;
  items: Item[];
  /** For each item, the parts of its name that the stars stand for. */
  instances: string[];
}

/**
 * Groups the items that have the same shape and whose addresses differ only in the module's part. It goes by names,
 * since an applied graph does not record which module declared a node. Any other item is a group of one.
 */
export function groupInstances<Item>(
  items: readonly Item[],
  addressOf: (item: Item) => string | undefined,
  shapeOf: (item: Item) => string = () => '',
): InstanceGroup<Item>[] {
  const groups = groupBy(items, (item) => {
    const parts = addressOf(item)?.split('.') ?? [];
    const isInModule = parts.length > 2;
    return isInModule ? `${parts[0]} ${parts.length} ${parts.at(-1)} ${shapeOf(item)}` : item;
  });
  return Array.from(groups.values(), (members) => {
    const names = members.map((item) => addressOf(item)?.split('.') ?? []);
    const first = names[0] ?? [];
    const differs = first.map((part, index) => names.some((name) => name[index] !== part));
    return {
      pattern: first.map((part, index) => (differs[index] ? '*' : part)).join('.'),
      items: members,
      instances: names.map((name) => name.filter((_, index) => differs[index]).join('.')),
    };
  });
}
