import type { RiskNote } from '../../graph/risk';
import { variableSources } from '../../graph/variable-sources';
import { sameValue } from '../equal';
import { masked } from '../fields';
import type { RiskContext } from './rule';

/** A command under `variables` runs at the apply itself, with the daemon's rights and its other variables. */
export function variableCommands({ diff }: RiskContext): RiskNote[] {
  const applied = variableSources(diff.applied);
  return [...variableSources(diff.desired)].flatMap(([name, { command, secret_program: program }]): RiskNote[] => {
    const before = applied.get(name);
    const isSameCommand = sameValue(masked(command), masked(before?.command));
    if (command === undefined || (isSameCommand && sameValue(program, before?.secret_program))) return [];
    const shown = [masked(command)].flat().join(' ');
    const message = isSameCommand
      ? `The daemon runs ${(program ?? before?.secret_program)?.path} to get ${name}, and that program has changed`
      : `The daemon will run ${before?.command ? 'another' : 'a'} command to get ${name}: ${shown}`;
    return [{ code: 'variable-command', message, identity: [name, command, isSameCommand] }];
  });
}
