// A module's tests are written like its other files: with its inputs, and with names that are its own.
import type { JsonObject } from '../base/json';
import type { Kind } from '../graph/address';
import { findNode, type Graph } from '../graph/graph';
import type { Disabled } from './disabled';
import type { Scope } from './modules/expand';

/** The keys of a test's events and expectations that name a node. */
const NAMING_KEYS = new Map<string, Kind>([
  ['source', 'source'],
  ['run', 'route'],
  ['approve', 'route'],
  ['reject', 'route'],
  ['approve', 'route'],
  ['reject', 'route'],
  ['caused_by', 'route'],
  ['route', 'route'],
  ['actor', 'actor'],
]);

/** The test with full names, found as a route's are; or else the address of a node in it that is not enabled. */
export function withFullNames<Test extends { events: object[]; expect: object[]; costs?: Record<string, number> }>(
  test: Test,
  scope: Scope,
  { graph, disabled }: { graph: Graph; disabled: Disabled },
): { test: Test; notEnabled?: string } {
  let notEnabled: string | undefined;
  const fullName = (kind: Kind, name: string): string => {
    for (let at: Scope | undefined = scope; at; at = at.parent) {
      const full = at.prefix + name;
      if (findNode(graph, kind, full)) return full;
      if (!disabled.siteOf(kind, full)) continue;
      notEnabled ??= `${kind}.${full}`;
      break;
    }
    return name;
  };
  const renamed = (entry: object): JsonObject =>
    Object.fromEntries(
      Object.entries(entry).map(([key, value]) => {
        const kind = NAMING_KEYS.get(key);
        return [key, kind && typeof value === 'string' ? fullName(kind, value) : value];
      }),
    );
  const costs = Object.entries(test.costs ?? {}).map(([actor, usd]) => [fullName('actor', actor), usd]);
  const named = {
    ...test,
    costs: Object.fromEntries(costs),
    events: test.events.map(renamed),
    expect: test.expect.map(renamed),
  };
  return { test: named, notEnabled };
}
