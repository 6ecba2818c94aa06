// Finds what an apply would bring back of the changes that rollbacks undid. Other edits may have been made to a node
// since, so it compares field by field, a list item by item, and a text line by line.
import { canonicalJson, isObject } from '../base/json';
import { type Address, addressOf } from '../graph/address';
import type { Graph } from '../graph/graph';
import { literalsIn } from '../graph/literals';
import type { RevisionRecord } from '../graph/records';
import type { RollbackHold } from '../graph/rollback-hold';
import type { Edits, NodeDiff } from './diff';
import { sameValue } from './equal';

export interface BroughtBack {
  rollback: RevisionRecord;
  /** `address` is the one that the hold has. `fields` is empty if the whole node comes or goes again. */
  parts: { address: Address | 'settings'; fields: string[] }[];
}

/** One value before the rollback, after it, now, and after this apply. */
interface Versions {
  undone: unknown;
  restored: unknown;
  applied: unknown;
  desired: unknown;
}

/** The addresses under which holds on these nodes are kept. */
export function heldAddresses(nodes: readonly NodeDiff[]): Address[] {
  return nodes.map(({ address, from }) => from ?? address);
}

export function findBroughtBack(holds: readonly RollbackHold[], applied: Graph, edits: Edits): BroughtBack[] {
  if (holds.length === 0) return [];
  const { desired, nodes } = edits;
  const edited = new Map(nodes.map((node) => [node.from ?? node.address, node]));
  return holds.flatMap(({ rollback, nodes: held, settings, files }) => {
    const texts = { ...files, ...applied.files, ...desired.files };
    const parts: BroughtBack['parts'] = [];
    const compare = (address: Address | 'settings', versions: Versions): void => {
      const fields = returningFields(versions, '', texts);
      if (fields.length > 0) parts.push({ address, fields });
    };
    if (settings) compare('settings', { ...settings, applied: applied.settings, desired: desired.settings });
    for (const { address, undone, restored } of held) {
      const { before, after } = edited.get(address) ?? {};
      if (undone && restored && before && after)
        compare(address, { undone, restored, applied: before, desired: after });
      const isAddedAgain = !restored && !before && after;
      const isRemovedAgain = !undone && before && !after;
      const isRenamedAgain = undone && before && !after && edited.get(addressOf(undone))?.action === 'add';
      if (isAddedAgain || isRemovedAgain || isRenamedAgain) parts.push({ address, fields: [] });
    }
    return parts.length > 0 ? { rollback, parts } : [];
  });
}

function returningFields(versions: Versions, path: string, texts: Graph['files']): string[] {
  if (sameValue(versions.undone, versions.restored) || sameValue(versions.applied, versions.desired)) return [];
  const values = Object.values(versions).filter((value) => value !== undefined);
  if (values.every(isObject)) {
    const keys = new Set(values.flatMap((value) => Object.keys(value)));
    const at = (value: unknown, key: string): unknown => (isObject(value) ? value[key] : undefined);
    // A prompt or a script is compared by its text.
    if (keys.has('digest') && keys.has('path')) {
      const textOf = (file: unknown): unknown => texts[at(file, 'digest') as string];
      return returningFields(mapVersions(versions, textOf), path, texts);
    }
    return [...keys].flatMap((key) =>
      returningFields(
        mapVersions(versions, (value) => at(value, key)),
        path ? `${path}.${key}` : key,
        texts,
      ),
    );
  }
  return returns(versions) ? [path] : [];
}

function returns(versions: Versions): boolean {
  if (sameValue(versions.undone, versions.desired)) return true;
  // A secret that is written in the YAML has a new name in each plan, so any new one may be the one that was undone.
  if (literalsIn(versions.undone).length > 0 && literalsIn(versions.desired).length > 0) return true;
  if (!Object.values(versions).some(hasItems)) return false;
  const undone = itemsOf(versions.undone);
  const restored = itemsOf(versions.restored);
  const applied = itemsOf(versions.applied);
  const desired = itemsOf(versions.desired);
  const added = [...undone].filter((item) => !restored.has(item));
  if (added.length > 0) return added.some((item) => desired.has(item) && !applied.has(item));
  return [...restored].some((item) => !undone.has(item) && applied.has(item) && !desired.has(item));
}

function hasItems(value: unknown): boolean {
  return Array.isArray(value) || (typeof value === 'string' && value.includes('\n'));
}

function itemsOf(value: unknown): Set<string> {
  const lines = (text: string): string[] => text.split('\n').flatMap((line) => line.trim() || []);
  const items: unknown[] = typeof value === 'string' ? lines(value) : [value ?? []].flat();
  return new Set(items.map((item) => canonicalJson(item)));
}

function mapVersions({ undone, restored, applied, desired }: Versions, change: (value: unknown) => unknown): Versions {
  return { undone: change(undone), restored: change(restored), applied: change(applied), desired: change(desired) };
}
