// Finds the nodes that an operator typed, or says what they may have meant. Commands and the daemon answer alike.
import { distinct } from '../base/collections';
import { UserError } from '../base/errors';
import { didYouMean } from '../base/suggest';
import { type Address, type Kind, kindOf, nameOf } from '../graph/address';
import { isPattern, matchingAddresses } from '../graph/address-pattern';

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
