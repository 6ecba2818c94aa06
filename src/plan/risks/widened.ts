import { obtain } from '../../base/collections';
import { digest } from '../../base/digest';
import { canonicalJson } from '../../base/json';
import { type Address, SYSTEM_SOURCE } from '../../graph/address';
import { findNode } from '../../graph/graph';
import type { Gain } from '../../graph/reach';
import type { RiskNote } from '../../graph/risk';
import type { NodeSpec } from '../../graph/specs';
import { referencesIn } from '../../graph/variables';
import { sameValue } from '../equal';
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
        address: `route.${leadingRoute(gain)}`,
        message: `actor.${actor} ${gets} events from source.${source} that it did not${including}`,
        identity: [source, actor, editsOn(source, actor, gain.routes)],
      },
    ];
  });
}

/** One that has an example, since a route without one may bring nothing new. */
function leadingRoute({ examples, existingRoutes, routes }: Gain): string | undefined {
  const candidates = [...existingRoutes, ...routes];
  return candidates.find((name) => examples.some(({ route }) => route === name)) ?? candidates[0];
}

function untrustedEvents({ strangers, unsigned }: Gain): string | undefined {
  if (strangers) return unsigned ? "strangers' and unsigned ones" : "strangers'";
  return unsigned ? 'unsigned ones' : undefined;
}

/**
 * Gives a digest of the edits that decide what some routes bring from a source to an actor. Examples would not do as a
 * risk's identity, since a small widening and a large one can have the same example.
 */
function editFinder({
  diff,
  facts,
  variables,
}: RiskContext): (source: string, actor: string, routes: string[]) => string {
  const nodes = new Map(diff.nodes.map((node) => [node.address, node]));
  const edits = new Map<Address, string>();
  const editOf = (address: Address): string =>
    obtain(edits, address, () => {
      const node = nodes.get(address);
      if (!node) return '';
      const before = partThatSelects(node.before);
      const after = partThatSelects(node.after);
      const newValues = referencesIn(after).flatMap(({ name }) => variables[name] ?? []);
      return sameValue(before, after) && newValues.length === 0
        ? ''
        : canonicalJson(masked([before, after, newValues]));
    });
  const namespacesOf = (spec: NodeSpec | undefined): string[] =>
    (spec?.kind === 'source' && facts.intake(spec).namespaces) || [];
  const givenUp = diff.nodes.flatMap(({ before, after }) =>
    namespacesOf(before).filter((name) => !namespacesOf(after).includes(name)),
  );
  return (source, actor, routes) => {
    const addresses = new Set<Address>([`source.${source}`, `actor.${actor}`]);
    for (const name of routes) {
      addresses.add(`route.${name}`);
      for (const { ref } of findNode(diff.desired, 'route', name)?.transforms ?? []) addresses.add(`transform.${ref}`);
    }
    // A hook namespace that another source gives up falls to the one that takes all others.
    const inherited = namespacesOf(findNode(diff.desired, 'source', source)).includes('*') ? givenUp : [];
    return digest([...Array.from(addresses, editOf), ...inherited].join('\n'));
  };
}

/** A description or a prompt can then be edited without the risk having to be accepted again. */
function partThatSelects(spec: NodeSpec | undefined): unknown {
  if (spec?.kind === 'route')
    return [spec.when, spec.transforms, spec.then.actor, ...(spec.wake?.until ? [spec.wake.until] : [])];
  if (spec?.kind === 'transform') return [spec.plugin, spec.config, spec.script ?? spec.program, spec.on_error];
  if (spec?.kind === 'actor') return spec.identities;
  return spec && [spec.plugin, spec.config];
}
