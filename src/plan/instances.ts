// One edit to a module changes the same node in each of its instances. A plan shows those nodes together.
import { groupBy } from '../base/collections';

/** The `module.yaml` behind each instance, by the start of its nodes' names, as in `team.payments.`. */
export type Modules = Readonly<Record<string, string>>;

export interface InstanceGroup<Item> {
  /** The name that they share, with a star for each part that differs, as in `route.team.*.outage`. */
  pattern: string;
  items: Item[];
  /** For each item, the parts of its name that the stars stand for. */
  instances: string[];
}

export function modulesOf(scopes: readonly { prefix: string; file: string }[] = []): Modules | undefined {
  const instances = scopes.filter(({ prefix }) => prefix !== '');
  return instances.length > 0 ? Object.fromEntries(instances.map(({ prefix, file }) => [prefix, file])) : undefined;
}

/**
 * Equal for the names that one node of a module has in its instances. An applied graph does not record its modules, so
 * the nodes of an instance that is gone go by their names alone.
 */
export function nameInModule(name: string, modules: Modules | undefined): string {
  const parts = name.split('.');
  const prefix = name.slice(0, name.lastIndexOf('.') + 1);
  return prefix === '' ? name : `${modules?.[prefix] ?? ''} ${parts.length} ${parts.at(-1)}`;
}

/** Groups the items that have the same shape and stand for the same node of a module. Any other is a group of one. */
export function groupInstances<Item>(
  items: readonly Item[],
  modules: Modules | undefined,
  addressOf: (item: Item) => string | undefined,
  shapeOf: (item: Item) => string = () => '',
): InstanceGroup<Item>[] {
  const groups = groupBy(items, (item) => {
    const address = addressOf(item) ?? '';
    const dot = address.indexOf('.');
    if (!address.includes('.', dot + 1)) return item;
    return `${address.slice(0, dot)} ${nameInModule(address.slice(dot + 1), modules)} ${shapeOf(item)}`;
  });
  return Array.from(groups.values(), (members) => {
    if (members.length === 1) return { pattern: addressOf(members[0] as Item) ?? '', items: members, instances: [''] };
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
