import { obtain } from '../../base/collections';
import { digest } from '../../base/digest';
import { canonicalJson } from '../../base/json';
import { type Address, SYSTEM_SOURCE } from '../../graph/address';
import { findNode } from '../../graph/graph';
import type { Gain } from '../../graph/reach';
import type { RiskNote } from '../../graph/risk';
import type { NodeSpec } from '../../graph/specs';
import { referencesIn } from '../../graph/variables';
import { masked } from '../fields';
import type { RiskContext } from './rule';

/** An actor gets more from a route or a source that it had, or an agent newly gets events that nobody vouches for. */
export function widened(context: RiskContext): RiskNote[] {
  const { diff, facts, reach } = context;
  if (!reach) return [];
  const editsOn = editFinder(context);
  return reach.flatMap(({ source, actor, gain }): RiskNote[] => {
    if (!gain) return [];
    const spec = findNode(diff.desired, 'actor', actor);
    const isAgent =
      (spec && facts.isAgent(spec)) || gain.routes.some((name) => findNode(diff.desired, 'route', name)?.with);
    // The system source has only the daemon's own reports, whatever authors they name.
    const untrusted = isAgent && source !== SYSTEM_SOURCE ? untrustedEvents(gain) : undefined;
    if (!untrusted && !gain.wasRouted && gain.existingRoutes.length === 0) return [];
    const gets = gain.examples.length > 0 ? 'now gets' : 'may now get';
    const including = untrusted ? `, including ${untrusted}` : '';
    return [
      {
        code: 'widened',
        address: `route.${gain.existingRoutes[0] ?? gain.routes[0]}`,
        message: `actor.${actor} ${gets} events from source.${source} that it did not${including}`,
        identity: [source, actor, editsOn(source, gain.routes)],
      },
    ];
  });
}

function untrustedEvents({ strangers, unsigned }: Gain): string | undefined {
  if (strangers) return unsigned ? "strangers' and unsigned ones" : "strangers'";
  return unsigned ? 'unsigned ones' : undefined;
}

/**
 * Gives a digest of the edits to a source, to some routes and to their transforms. Examples would not do as a risk's
 * identity, since a small widening and a large one can have the same example.
 */
function editFinder({ diff, variables }: RiskContext): (source: string, routes: string[]) => string {
  const nodes = new Map(diff.nodes.map((node) => [node.address, node]));
  const edits = new Map<Address, string>();
  const editOf = (address: Address): string =>
    obtain(edits, address, () => {
      const node = nodes.get(address);
      if (!node) return '';
      const after = partThatSelects(node.after);
      const newValues = referencesIn(after).flatMap(({ name }) => variables[name] ?? []);
      return canonicalJson(masked([partThatSelects(node.before), after, newValues]));
    });
  return (source, routes) => {
    const addresses = new Set<Address>([`source.${source}`]);
    for (const name of routes) {
      addresses.add(`route.${name}`);
      for (const { ref } of findNode(diff.desired, 'route', name)?.transforms ?? []) addresses.add(`transform.${ref}`);
    }
    return digest(Array.from(addresses, editOf).join('\n'));
  };
}

/** A description or a prompt can then be edited without the risk having to be accepted again. */
function partThatSelects(spec: NodeSpec | undefined): unknown {
  if (spec?.kind === 'route')
    return [spec.when, spec.transforms, spec.then.actor, ...(spec.wake?.until ? [spec.wake.until] : [])];
  if (spec?.kind === 'transform') return [spec.plugin, spec.config, spec.script ?? spec.program, spec.on_error];
  return spec && [spec.plugin, spec.config];
}
