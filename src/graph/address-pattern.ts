// Picks nodes by a name, an address, a glob of either, or a module, as commands and the scopes of tokens do.
import picomatch from 'picomatch';
import { distinct } from '../base/collections';
import { UserError } from '../base/errors';
import { didYouMean } from '../base/suggest';
import { type Address, KINDS, type Kind, kindOf, nameOf } from './address';

const MODULE = 'module.';

/** Whether the text can stand for several nodes. */
export function isPattern(text: string): boolean {
  return text.startsWith(MODULE) || /[*?{[]/.test(text);
}

/** `module.team.web` takes in the nodes of that module and of the modules in it. `*` also spans dots. */
export function addressMatcher(pattern: string): (address: Address) => boolean {
  // picomatch throws for an empty glob.
  if (pattern === '') return () => false;
  const isModule = pattern.startsWith(MODULE);
  const glob = isModule ? `${pattern.slice(MODULE.length)}.*` : pattern;
  const matches = picomatch(glob, { bash: true, nonegate: true });
  if (isModule) return (address) => matches(nameOf(address));
  if (KINDS.some((kind) => pattern.startsWith(`${kind}.`))) return (address) => matches(address);
  return (address) => matches(address) || matches(nameOf(address));
}

export function matchingAddresses(patterns: readonly string[], addresses: Iterable<Address>): Address[] {
  const matchers = patterns.map(addressMatcher);
  return [...addresses].filter((address) => matchers.some((matches) => matches(address)));
}

/** For a name that is none of these nodes'. It may be the last part of names inside modules, or a module's own. */
export function suggestNode(typed: string, addresses: readonly Address[]): string | undefined {
  if (isPattern(typed)) return 'See "orgloop routes".';
  const hasKind = addresses.some((address) => typed.startsWith(`${kindOf(address)}.`));
  const inModules = hasKind ? typed.replace('.', '.*.') : `*.${typed}`;
  const [only, second] = matchingAddresses([inModules], addresses);
  if (only) return `Did you mean "${second ? inModules : hasKind ? only : nameOf(only)}"?`;
  if (matchingAddresses([`module.${typed}`], addresses).length > 0) return `Did you mean "module.${typed}"?`;
  return didYouMean(typed, hasKind ? addresses : addresses.map(nameOf));
}

/** Those of `names` that a name, a glob or a module stands for. Throws if there is none. */
export function namesFor(kind: Kind, typed: string, names: readonly string[]): string[] {
  const addresses = distinct(names).map((name): Address => `${kind}.${name}`);
  const found = isPattern(typed)
    ? matchingAddresses([typed], addresses).map(nameOf)
    : names.filter((name) => name === typed);
  if (found.length > 0) return found;
  const problem = `No ${kind} ${isPattern(typed) ? 'matches' : 'is named'} "${typed}"`;
  throw new UserError(`unknown-${kind}`, problem, suggestNode(typed, addresses) ?? 'See "orgloop routes".');
}
