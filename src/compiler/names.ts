import { obtain } from '../base/collections';
import { didYouMean } from '../base/suggest';
import { type Address, type Kind, kindOf, nameOf, SYSTEM_SOURCE } from '../graph/address';
import type { Steps } from '../sdk/config/shape';
import type { Disabled } from './disabled';
import type { Scope } from './modules/expand';
import { type Report, type Site, within } from './report';

/** More names than this are not worth listing in a hint. */
const FEW = 6;

/** Each hint compares a name with all others, so thousands would take minutes. */
const MAX_HINTS = 200;

export function nameKey(kind: Kind): 'id' | 'name' {
  return kind === 'source' || kind === 'actor' ? 'id' : 'name';
}

/** What is declared, and where. */
export class Names {
  readonly sites = new Map<Address, Site>();
  /** Each name that can be referred to, as the one string that all references to it then share. */
  readonly #full = new Map<Kind, Map<string, string>>();
  readonly disabled: Disabled;
  readonly #report: Report;
  readonly #failedPrefixes: readonly string[];
  readonly #hints = new Map<string, string | undefined>();

  constructor(report: Report, failedPrefixes: readonly string[], disabled: Disabled) {
    this.disabled = disabled;
    this.#report = report;
    this.#failedPrefixes = failedPrefixes;
  }

  /** Whether the site's address was free. `name` is as written, without its module's prefix. */
  declare(kind: Kind, name: string, site: Site): boolean {
    const address = site.address as Address;
    const first = this.sites.get(address);
    if (first) {
      const related = { note: 'The first is here', site: within(first, nameKey(kind)) };
      const message = `Two ${kind}s are named "${name}"`;
      this.#report.add(site, { path: [nameKey(kind)], code: 'duplicate-name', message, help: 'Rename one.', related });
      return false;
    }
    if (kind === 'source' && name === SYSTEM_SOURCE) {
      const message = `The source "${SYSTEM_SOURCE}" is built in`;
      const help = 'Routes can use it without a declaration. Give a source of your own another name.';
      this.#report.add(site, { path: ['id'], code: 'duplicate-name', message, help });
      return false;
    }
    this.sites.set(address, site);
    if (kind !== 'route') obtain(this.#full, kind, () => new Map()).set(nameOf(address), nameOf(address));
    return true;
  }

  /** The full name that a reference means: it looks in its own module, then outwards. */
  find(kind: Kind, scope: Scope, name: string): string | undefined {
    const names = this.#full.get(kind);
    for (let at: Scope | undefined = scope; at; at = at.parent) {
      const found = names?.get(at.prefix + name);
      if (found !== undefined) return found;
      // Switching a node off must not hand its routes to another of the same name.
      if (this.disabled.siteOf(kind, at.prefix + name)) return undefined;
    }
    return undefined;
  }

  /** For a reference that `find` does not find: where what it means is disabled, if it is. */
  whereDisabled(kind: Kind, scope: Scope | undefined, name: string): Site | undefined {
    return scope && (this.disabled.siteOf(kind, scope.prefix + name) ?? this.whereDisabled(kind, scope.parent, name));
  }

  /** The same, reporting a reference that leads nowhere. */
  resolve(kind: Kind, scope: Scope, name: string, site: Site, path: Steps): string | undefined {
    const found = this.find(kind, scope, name);
    if (found !== undefined || this.#mayBeUnread(scope, name)) return found;
    const disabled = this.whereDisabled(kind, scope, name);
    if (disabled) {
      this.#report.add(site, {
        path,
        code: 'not-enabled',
        message: `The ${kind} "${name}" is not enabled`,
        help: 'Give what uses it the same "enabled".',
        related: { note: 'It is disabled here', site: disabled },
      });
      return undefined;
    }
    // One hint serves all instances of a module, since their mistake is shown once.
    const key = `${kind} ${scope.home.root} ${name}`;
    if (!this.#hints.has(key) && this.#hints.size < MAX_HINTS) this.#hints.set(key, this.#hint(kind, scope, name));
    const message = `No ${kind} is named "${name}"`;
    this.#report.add(site, { path, code: `unknown-${kind}`, message, help: this.#hints.get(key) });
    return undefined;
  }

  /** A file or module that could not be read has its own error, and may well declare the name. */
  #mayBeUnread(scope: Scope, name: string): boolean {
    const isUnder = (prefix: string): boolean => name.startsWith(prefix) || (scope.prefix + name).startsWith(prefix);
    const mentions = (text: string): boolean => text === '' || text.includes(name.slice(name.lastIndexOf('.') + 1));
    return this.#failedPrefixes.some(isUnder) || [...this.#report.broken.values()].some(mentions);
  }

  #hint(kind: Kind, scope: Scope, name: string): string {
    const own = `${kind}.${scope.prefix}`;
    const all = [...this.sites.keys()].filter((address) => kindOf(address) === kind);
    const known = all.map((address) => address.slice(address.startsWith(own) ? own.length : kind.length + 1));
    if (kind === 'source') known.push(SYSTEM_SOURCE);
    const inModule = known.find((each) => each.endsWith(`.${name}`));
    const listed = known.length > 0 && known.length <= FEW ? `, or use one of ${known.join(', ')}` : '';
    return (
      didYouMean(name, known) ?? (inModule ? `Did you mean "${inModule}"?` : `Declare it under "${kind}s"${listed}.`)
    );
  }
}
