import { distinct } from '../base/collections';
import { type VariableUse, variableUses } from '../graph/variable-uses';
import type { GraphDiff } from './diff';
import type { Plan } from './plan';

/** The variables that must be set for the desired graph, and did not have to be for the applied one. */
export function newVariablesOf({ applied, desired }: GraphDiff): Plan['newVariables'] {
  const isRequired = ({ optional }: VariableUse): boolean => !optional;
  const required = [...variableUses(desired)].filter(([, uses]) => uses.some(isRequired));
  if (required.length === 0) return [];
  const known = variableUses(applied);
  return required
    .filter(([name]) => !known.get(name)?.some(isRequired))
    .map(([name, uses]) => ({ name, used_by: distinct(uses.filter(isRequired).map(({ address }) => address)) }));
}
