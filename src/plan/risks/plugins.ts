import { allNodes } from '../../graph/graph';
import type { RiskNote } from '../../graph/risk';
import type { PluginSpec } from '../../graph/specs';
import { variableSources } from '../../graph/variable-sources';
import type { RiskContext } from './rule';

/** The risks that each changed node's own plugin states. */
export function pluginRisks({ diff, facts }: RiskContext): RiskNote[] {
  const changed = diff.nodes.filter(({ after }) => after && after.kind !== 'route');
  if (changed.length === 0) return [];
  const nodes = [...allNodes(diff.applied), ...allNodes(diff.desired)].filter((spec) => spec.kind !== 'route');
  const secrets = new Set(nodes.flatMap((spec) => facts.secrets(spec)));
  for (const name of variableSources(diff.desired).keys()) secrets.add(name);
  return changed.flatMap((node) => {
    const before = node.before as PluginSpec | undefined;
    const after = node.after as PluginSpec;
    const change = {
      before: before?.plugin === after.plugin ? before.config : undefined,
      after: after.config,
      secrets,
    };
    return facts.risks(after, change).map((note) => ({ ...note, address: node.address }));
  });
}
