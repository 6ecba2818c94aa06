// Picks nodes by a name, an address, a glob of either, or a module, as commands and the scopes of tokens do.
import picomatch from 'picomatch';
import { type Address, KINDS, nameOf } from './address';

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
