import { joinPath, type Path, readPath, splitPath, withPath } from '../../base/dot-path';
import { isObject } from '../../base/json';
import type { EnrichConfig } from '../../generated/transform-enrich';
import type { OrgEvent } from '../../graph/event';
import type { Transform } from '../../sdk/transform';
import { type Comparison, parseComparison } from './comparison';

/** Writes at `to` the value at `from`, if there is one, or else what a comparison makes of it. */
export interface Derivation {
  to: Path;
  from: Path;
  comparison?: Comparison;
}

interface Entries {
  fixed: [to: Path, value: unknown][];
  copies: Derivation[];
  comparisons: Derivation[];
}

/** Each section in the order in which it is written to the event. */
export function entriesOf(config: EnrichConfig): Entries {
  const copies = byTarget(config.copy).map(([to, from]) => ({ to, from: splitPath(from) }));
  const comparisons = byTarget(config.compute).map(([to, text]) => {
    const comparison = parseComparison(text);
    return { to, from: splitPath(comparison.field), comparison };
  });
  return { fixed: byTarget(config.set), copies: inFeedingOrder(copies), comparisons: inFeedingOrder(comparisons) };
}

export function createEnrich(config: EnrichConfig): Transform {
  const { fixed, copies, comparisons } = entriesOf(config);
  return {
    apply(original) {
      const event = fixed.reduce((result, [to, value]) => write(result, to, value), original);
      return { action: 'pass', event: deriveAll(deriveAll(event, copies), comparisons) };
    },
  };
}

/** Throws if a list or a scalar payload would have to become a map, since that would lose what the sender sent. */
function write(event: OrgEvent, to: Path, value: unknown): OrgEvent {
  let holder: unknown = event;
  for (const [depth, step] of to.entries()) {
    const isLost = Array.isArray(holder)
      ? !(/^\d+$/.test(step) && Number(step) <= holder.length)
      : depth === 1 && to[0] === 'payload' && holder !== null && !isObject(holder);
    if (isLost) throw new Error(`cannot write ${joinPath(to)}, since ${joinPath(to.slice(0, depth))} is not a map`);
    holder = readPath(holder, [step]);
  }
  return withPath(event, to, value);
}

/** The order of keys means nothing in a project. Sorted, a map is written before the fields inside it. */
function byTarget<Value>(entries: Record<string, Value> = {}): [Path, Value][] {
  return Object.entries(entries)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([target, value]) => [splitPath(target), value]);
}

/** Each entry reads the event as its section found it, and failing that, what the section has added. */
function deriveAll(before: OrgEvent, derivations: readonly Derivation[]): OrgEvent {
  let event = before;
  for (const { to, from, comparison } of derivations) {
    const found = readPath(before, from);
    const read = found === undefined ? readPath(event, from) : found;
    const value = comparison ? comparison.test(read) : read;
    if (value !== undefined) event = write(event, to, value);
  }
  return event;
}

/** Puts each entry after those that write what it reads, or the map that it writes into. */
function inFeedingOrder(derivations: readonly Derivation[]): Derivation[] {
  const seen = new Set<Derivation>();
  const ordered: Derivation[] = [];
  const visit = (entry: Derivation): void => {
    if (seen.has(entry)) return;
    seen.add(entry);
    for (const other of derivations) if (leadsTo(other.to, entry.from) || leadsTo(other.to, entry.to)) visit(other);
    ordered.push(entry);
  };
  derivations.forEach(visit);
  return ordered;
}

function leadsTo(prefix: Path, path: Path): boolean {
  return prefix.every((step, index) => step === path[index]);
}
