import { counted, oneLine } from '../../base/text';
import type { Cycle } from '../../graph/cycles';
import { type Block, labelled } from '../layout/blocks';
import type { Style } from '../layout/view';

const MAX_BOUNDS = 6;

/** `system → review → supervisor → system`. */
export function ringOf({ path, routes }: Cycle): string {
  const steps = [...path.flatMap(({ source, route, actor }) => [source, route, actor]), path[0]?.source];
  const others = routes.length - path.length;
  return oneLine(steps.join(' → '), 1000) + (others > 0 ? ` (and ${counted(others, 'more route')})` : '');
}

export function boundsOf({ bounds }: Cycle): string {
  const more = bounds.length > MAX_BOUNDS ? `; and ${bounds.length - MAX_BOUNDS} more` : '';
  return `Bounded by: ${oneLine(bounds.slice(0, MAX_BOUNDS).join('; '), 1000)}${more}`;
}

export function loopBlocks(cycles: readonly Cycle[], style: Style): Block[] {
  const items = cycles.map((cycle) => `${ringOf(cycle)}\n  ${style.dim(boundsOf(cycle))}`);
  return labelled('info', 'Loop', items);
}
