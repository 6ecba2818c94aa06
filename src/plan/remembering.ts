import { distinct } from '../base/collections';
import { findNode, type Graph } from '../graph/graph';
import type { NodeSpec, TransformSpec } from '../graph/specs';
import type { GraphDiff } from './diff';
import { sameValue } from './equal';
import type { PluginFacts } from './facts';

/**
 * The transforms with a memory, such as `dedup`, that are set or used otherwise than before. Reach looks at each event
 * by itself, so it cannot see that they drop more or fewer.
 */
export function changedRememberingSteps({ nodes, applied, desired }: GraphDiff, facts: PluginFacts): string[] {
  function stepsIn(spec: NodeSpec | undefined, graph: Graph): TransformSpec[] {
    if (spec?.kind === 'transform') return facts.remembers(spec) ? [spec] : [];
    if (spec?.kind !== 'route') return [];
    return (spec.transforms ?? []).flatMap(({ ref, config }) =>
      stepsIn(findNode(graph, 'transform', ref), graph).map((step) => ({
        ...step,
        config: { ...step.config, ...config },
      })),
    );
  }
  const settingsOf = (steps: TransformSpec[]): unknown[] => steps.map(({ plugin, config }) => [plugin, config]);
  const names = nodes.flatMap(({ before, after }) => {
    // A transform that comes or goes matters only through the routes that use it.
    if (!(before && after) && (before ?? after)?.kind !== 'route') return [];
    const old = stepsIn(before, applied);
    const now = stepsIn(after, desired);
    return sameValue(settingsOf(old), settingsOf(now)) ? [] : [...old, ...now].map(({ name }) => name);
  });
  return distinct(names).sort();
}
