import { counted } from '../../base/text';
import { nodesOf } from '../../graph/graph';
import type { RiskNote } from '../../graph/risk';
import type { RiskContext } from './rule';

/** The same events reach an actor that becomes an agent, so reach sees no change, though they now steer a program. */
export function newAgents({ diff, facts }: RiskContext): RiskNote[] {
  return diff.nodes.flatMap(({ address, before, after }): RiskNote[] => {
    if (before?.kind !== 'actor' || after?.kind !== 'actor') return [];
    if (facts.isAgent(before) || !facts.isAgent(after)) return [];
    const routes = nodesOf(diff.desired, 'route').filter(({ then }) => then.actor === after.name);
    if (routes.length === 0) return [];
    const message = `It is now an agent (${after.plugin}), which acts on the events of ${counted(routes.length, 'route')}`;
    return [
      { code: 'agent-access', address, message, identity: [after.plugin, routes.map(({ name }) => name).sort()] },
    ];
  });
}
