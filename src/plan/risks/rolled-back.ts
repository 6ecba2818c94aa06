import { oneLine } from '../../base/text';
import type { Risk } from '../../graph/risk';
import { findBroughtBack } from '../brought-back';
import type { RiskRule } from './rule';

const MOST_NAMED = 5;

/** One risk for each rollback, however many nodes it undid, so that one entry under `accept` lifts it. */
export const rolledBack: RiskRule = ({ diff, holds = [] }) =>
  findBroughtBack(holds, diff.applied, diff).map(({ rollback: { serial, at, who, message }, parts }) => {
    const names = parts.map(({ address, fields }) =>
      fields.length > 0 ? `${address} (${fields.join(', ')})` : address,
    );
    const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '';
    const why = message === undefined ? '' : `, saying "${oneLine(message)}"`;
    return {
      code: 'rolled-back',
      message: `This brings back what ${who} rolled back in revision ${serial}${why}: ${names.slice(0, MOST_NAMED).join(', ')}${more}`,
      identity: { serial, at, parts },
    };
  });

/** The risks for which an apply that nobody confirms is refused. */
export function unacceptedRollbacks(risks: readonly Risk[]): Risk[] {
  return risks.filter(({ code, accepted }) => code === 'rolled-back' && !accepted);
}
