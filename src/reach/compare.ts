// Who wakes differently between two graphs. docs/reach.md says what is exact and what is not.
import type { ReachChange, Shift } from '../graph/reach';
import { type Comparison, touchedPairs } from './pairs';
import { Inquiry } from './question';
import { ShiftFinder } from './shift';
import { Trial } from './trial';
import { type ReachDependencies, Wiring } from './wiring';
import { Work } from './work';

/** By actor, then by source. A pair that is left out is proved to be the same. */
export async function compareReach(comparison: Comparison, dependencies: ReachDependencies): Promise<ReachChange[]> {
  const { applied, desired, nodes, revalued } = comparison;
  const before = new Wiring(applied, dependencies.plugins);
  const after = new Wiring(desired, dependencies.plugins, { revalued });
  const changedTransforms = nodes
    .flatMap((node) => [node.before, node.after])
    .flatMap((spec) => (spec?.kind === 'transform' ? spec.name : []));
  const work = new Work();
  const trial = new Trial(dependencies);
  const finder = new ShiftFinder(new Inquiry(work, trial), work, new Set(changedTransforms));

  const changes: ReachChange[] = [];
  try {
    for (const pair of touchedPairs(comparison, before, after)) {
      const { source, actor, isSourceChanged } = pair;
      await before.steps.describe(pair.before.set.routes);
      await after.steps.describe(pair.after.set.routes);
      const gained = await finder.find({ ours: pair.after, theirs: pair.before, isSourceChanged, isGain: true });
      const lost = await finder.find({ ours: pair.before, theirs: pair.after, isSourceChanged, isGain: false });
      if (!gained && !lost) continue;
      const gain = gained && { ...gained, wasRouted: pair.before.set.routes.length > 0 };
      const loss = lost && { routes: lost.routes, examples: lost.examples, more: lost.more, obstacles: lost.obstacles };
      changes.push({ actor, source, verdict: verdictOf(gain, loss), gain, loss });
    }
  } finally {
    await trial.close();
  }
  const order = (a: string, b: string): number => Number(a > b) - Number(a < b);
  return changes.sort((a, b) => order(a.actor, b.actor) || order(a.source, b.source));
}

function verdictOf(gain: Shift | undefined, loss: Shift | undefined): ReachChange['verdict'] {
  if (gain?.examples.length === 0 || loss?.examples.length === 0) return 'unknown';
  if (gain && loss) return 'different';
  return gain ? 'wider' : 'narrower';
}
