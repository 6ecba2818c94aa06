import { expect, test } from 'vitest';
import { unknownCommand } from '../../src/cli/suggestions';
import { COMMAND_IDS } from '../../src/generated/command-ids';

const commands = COMMAND_IDS.map((id) => id.replace(':', ' '));

test.each([
  ['lint', 'Did you mean "orgloop validate"?'],
  ['pln', 'Did you mean "orgloop plan"?'],
  ['tokn', 'Did you mean "orgloop token"?'],
  ['queue lsit', 'Did you mean "orgloop queue list"?'],
  ['fmt', 'See "orgloop --help".'],
  ['strat', 'See "orgloop --help".'],
  ['queue discrad', 'See "orgloop queue --help".'],
])('"%s" is never taken for a command that acts', (typed, help) => {
  expect(unknownCommand(typed.split(' '), commands).help).toBe(help);
});
