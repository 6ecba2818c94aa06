// Turns the nodes that seem to be renamed into the fewest `moved` entries, each with the file that it belongs in.
import { groupBy, obtain } from '../base/collections';
import { type Address, kindOf, nameOf, startsOf } from '../graph/address';
import type { Graph, Move } from '../graph/graph';
import type { Suggestion } from './plan';

/** The project itself, or one instance of a module. */
export interface DeclaringScope {
  /** Empty, or as in `team.payments.`. */
  prefix: string;
  file: string;
  /** The files of an installed package are not the project's to edit. */
  home: { installed?: string };
}

/** An entry under `moved`, by its kind and its two names. */
interface Entry {
  kind: string;
  from: string;
  to: string;
}

export function suggestMoves(
  moves: readonly Move[],
  desired: Graph,
  scopes: readonly DeclaringScope[] = [],
): Suggestion[] {
  if (moves.length === 0 || scopes.length === 0) return [...moves];
  const suggester = new Suggester(moves, desired, scopes);
  const suggestions = moves.map((move) => suggester.suggest(move));
  return [...new Map(suggestions.map((each) => [JSON.stringify(each), each])).values()];
}

class Suggester {
  readonly #moves: readonly Move[];
  readonly #desired: Graph;
  readonly #scopes: ReadonlyMap<string, DeclaringScope>;
  readonly #instances: ReadonlyMap<string, DeclaringScope[]>;
  /** By the name of each module call and instance, the nodes in it. */
  readonly #members = new Map<string, Address[]>();
  readonly #verdicts = new Map<string, boolean>();

  constructor(moves: readonly Move[], desired: Graph, scopes: readonly DeclaringScope[]) {
    this.#moves = moves;
    this.#desired = desired;
    this.#scopes = new Map(scopes.map((scope) => [scope.prefix, scope]));
    this.#instances = groupBy(scopes, ({ file }) => file);
    const modules = new Set(scopes.flatMap(({ prefix }) => startsOf(prefix)));
    for (const address of Object.keys(desired.nodes) as Address[]) {
      const around = startsOf(nameOf(address)).filter((name) => modules.has(name));
      for (const name of around) obtain(this.#members, name, () => []).push(address);
    }
  }

  suggest(move: Move): Suggestion {
    const node = { kind: kindOf(move.to), from: nameOf(move.from), to: nameOf(move.to) };
    const { kind, from, to } = this.#wholeModule(node) ?? node;
    // The innermost module comes first, since an entry there serves all of its instances.
    for (const name of startsOf(to).reverse()) {
      const scope = this.#scopes.get(`${name}.`);
      if (!scope || scope.home.installed !== undefined || !from.startsWith(scope.prefix)) continue;
      const own = { kind, from: from.slice(scope.prefix.length), to: to.slice(scope.prefix.length) };
      if (this.#suitsEveryInstance(own, scope.file)) return suggestionOf(own, scope.file);
    }
    return suggestionOf({ kind, from, to }, this.#scopes.get('')?.file);
  }

  /** The outermost module whose new name explains the node's. */
  #wholeModule(node: Entry): Entry | undefined {
    return startsOf(node.to)
      .flatMap((to) => {
        const rest = node.to.slice(to.length);
        return node.from.endsWith(rest) ? { kind: 'module', from: node.from.slice(0, -rest.length), to } : [];
      })
      .find((entry) =>
        obtain(this.#verdicts, JSON.stringify(entry), () => this.#compiles(entry) && this.#agrees(entry)),
      );
  }

  #suitsEveryInstance({ kind, from, to }: Entry, file: string): boolean {
    const compiles = ({ prefix }: DeclaringScope): boolean =>
      this.#compiles({ kind, from: prefix + from, to: prefix + to });
    return obtain(this.#verdicts, JSON.stringify([kind, from, to, file]), () =>
      (this.#instances.get(file) ?? []).every(compiles),
    );
  }

  /** What it moves to must be declared, and what it moves must no longer be. */
  #compiles({ kind, from, to }: Entry): boolean {
    const isDeclared = (address: string): boolean => this.#desired.nodes[address as Address] !== undefined;
    if (kind !== 'module') return isDeclared(`${kind}.${to}`) && !isDeclared(`${kind}.${from}`);
    const former = (address: Address): string => `${kindOf(address)}.${from}${nameOf(address).slice(to.length)}`;
    return this.#members.get(to)?.every((address) => !isDeclared(former(address))) ?? false;
  }

  /** No node that has come into the module seems to be from anywhere else. */
  #agrees({ from, to }: Entry): boolean {
    return this.#moves
      .filter((move) => nameOf(move.to).startsWith(`${to}.`))
      .every((move) => nameOf(move.from) === from + nameOf(move.to).slice(to.length));
  }
}

function suggestionOf({ kind, from, to }: Entry, file: string | undefined): Suggestion {
  return { from: `${kind}.${from}`, to: `${kind}.${to}`, file };
}
