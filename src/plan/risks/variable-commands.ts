import { scryptSync } from 'node:crypto';
import { type Literals, literalsIn } from '../../graph/literals';
import type { RiskNote } from '../../graph/risk';
import type { VariableSource } from '../../graph/specs';
import { variableSources } from '../../graph/variable-sources';
import { sameValue } from '../equal';
import { masked } from '../fields';
import type { RiskContext } from './rule';

/** A command under `variables` runs at the apply itself, with the daemon's rights and its other variables. */
export function variableCommands({ diff, literals = {} }: RiskContext): RiskNote[] {
  const applied = variableSources(diff.applied);
  return [...variableSources(diff.desired)].flatMap(([name, { command, secret_program: program }]): RiskNote[] => {
    const before = applied.get(name);
    const isSameCommand = sameValue(masked(command), masked(before?.command));
    if (command === undefined || (isSameCommand && sameValue(program, before?.secret_program))) return [];
    const shown = [masked(command)].flat().join(' ');
    const message = isSameCommand
      ? `The daemon runs ${(program ?? before?.secret_program)?.path} to get ${name}, and that program has changed`
      : `The daemon will run ${before?.command ? 'another' : 'a'} command to get ${name}: ${shown}`;
    return [{ code: 'variable-command', message, identity: [name, command, editOf(program, literals)] }];
  });
}

/**
 * Accepting one edit to a program must not accept the next. The text may hold a secret, so the hash is a slow one. An
 * unchanged program has its applied name, which is not among `literals`.
 */
function editOf(program: VariableSource['secret_program'], literals: Literals): string[] {
  const texts = literalsIn(program).flatMap(({ name }) => literals[name] ?? []);
  return texts.map((text) => scryptSync(text, program?.path ?? '', 16).toString('hex'));
}
