import { distinct } from '../base/collections';
import { type VariableUse, variableUses } from '../graph/variable-uses';
import { mentionsVariable } from '../graph/variables';
import type { GraphDiff } from './diff';
import type { Plan } from './plan';

/** The variables that must be set for the desired graph, and did not have to be for the applied one. */
export function newVariablesOf({ applied, desired, nodes }: GraphDiff): Plan['newVariables'] {
  if (!mentionsVariable(desired.settings) && !nodes.some(({ after }) => mentionsVariable(after))) return [];
  const isRequired = ({ optional }: VariableUse): boolean => !optional;
  const known = variableUses(applied);
  return [...variableUses(desired)]
    .filter(([name, uses]) => uses.some(isRequired) && !known.get(name)?.some(isRequired))
    .map(([name, uses]) => ({ name, used_by: distinct(uses.filter(isRequired).map(({ address }) => address)) }));
}
