import type { RiskNote } from '../../graph/risk';
import type { RiskContext } from './rule';

/** The effects on unfinished work that cannot be undone by applying the old revision again. */
export function lostWork({ changes }: RiskContext): RiskNote[] {
  return changes.flatMap(({ address, action, fields, effects }) =>
    effects.flatMap(({ code, states, count, message }): RiskNote[] => {
      const isLoss = code === 'pause-lost' || (code === 'dead-letters' && count !== undefined);
      if (!isLoss) return [];
      const edits = action === 'remove' ? [] : fields.map(({ path, before, after }) => [path, before, after]);
      return [{ code, address, message, identity: [action, edits, states] }];
    }),
  );
}
