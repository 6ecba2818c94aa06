// The names of environments, and how what is found in several of them is said once.
import { distinct, groupBy } from './collections';
import { UserError } from './errors';

/** The name becomes part of file names. It has no capitals, since two names would then be one folder on macOS. */
export function checkEnvironmentName(name: string): string {
  // `.env.example` is committed, so it must never be read for values.
  if (/^[a-z][a-z\d_-]{0,49}$/.test(name) && name !== 'example') return name;
  const help = 'Start with a lower-case letter, and go on with those, digits, "-" and "_". "example" is reserved.';
  throw new UserError('bad-name', `"${name}" cannot be the name of an environment`, help);
}

/** Every name leads to a daemon from before its project had environments, so a name does not show that it is meant. */
export function noEnvironmentYet(meant: string): UserError {
  return new UserError(
    'other-daemon',
    `Nothing was done. This command is for ${meant}, and the daemon has no environment yet`,
    'First apply the environment that it is. Until then, run this without --environment on its machine.',
  );
}

export interface InEnvironments {
  /** The environments that this holds for. Absent if it holds for all that were looked at. */
  environments?: string[];
}

/** What a command found in one environment, which has no name if the project declares none. */
export interface Found<Result> {
  environment: string | undefined;
  result: Result;
}

/** The items of all environments, those with the same key once. */
export function mergeFound<Result, Item extends object>(
  found: readonly Found<Result>[],
  itemsOf: (result: Result) => readonly Item[],
  keyOf: (item: Item) => string,
): (Item & InEnvironments)[] {
  const all = found.flatMap(({ environment, result }) => itemsOf(result).map((item) => ({ environment, item })));
  if (found.length === 1) return all.map(({ item }) => item);
  return Array.from(groupBy(all, ({ item }) => keyOf(item)).values(), (alike) => {
    const item = alike[0]?.item as Item;
    const environments = distinct(alike.flatMap(({ environment }) => environment ?? []));
    return environments.length === found.length ? item : { ...item, environments };
  });
}
