// What to suggest for a word that is no command.
import { UserError } from '../base/errors';
import { closestName } from '../base/suggest';

/** Only these are suggested. A suggestion gets pasted, and a wrong guess must not wake an agent or change a file. */
const CHANGES_NOTHING = new Set([
  'audit',
  'completion',
  'doctor',
  'env',
  'env check',
  'environments',
  'events',
  'events export',
  'events list',
  'events show',
  'history',
  'inbox status',
  'inspect',
  'logs',
  'plan',
  'queue',
  'queue list',
  'routes',
  'runs',
  'runs list',
  'runs show',
  'show',
  'status',
  'test',
  'token list',
  'top',
  'validate',
  'version',
  'why',
]);

/** What other tools call these commands. */
const SYNONYMS = new Map([
  ['lint', 'validate'],
  ['check', 'validate'],
  ['verify', 'validate'],
  ['diff', 'plan'],
  ['preview', 'plan'],
  ['graph', 'routes'],
  ['describe', 'inspect'],
  ['explain', 'why'],
  ['tail', 'logs'],
  ['ps', 'status'],
]);

/** `commands` are all of them, as they are typed. */
export function unknownCommand(words: readonly string[], commands: readonly string[]): UserError {
  const inTopic = commands.some((each) => each.startsWith(`${words[0]} `));
  const typed = words.slice(0, inTopic ? 2 : 1).join(' ');
  const candidates = inTopic ? commands : commands.map((each) => each.split(' ')[0] ?? each);
  // A topic that is no command itself only prints its help.
  const harmless = candidates.filter((each) => CHANGES_NOTHING.has(each) || !commands.includes(each));
  // Commands that are never suggested are compared too, so that "strat" is not answered with "status".
  const guess = SYNONYMS.get(typed.toLowerCase()) ?? closestName(typed, candidates);
  const help =
    guess !== undefined && harmless.includes(guess)
      ? `Did you mean "orgloop ${guess}"?`
      : `See "orgloop ${inTopic ? `${words[0]} ` : ''}--help".`;
  return new UserError('usage', `"${typed}" is not a command`, help);
}
