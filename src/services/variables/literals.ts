// Whether the secrets that are written in the YAML have changed. Only who can decrypt the applied ones can tell.
import { distinct } from '../../base/collections';
import { InvalidProject } from '../../base/diagnostic';
import type { ControlApi, Fingerprints } from '../../control/api';
import { fingerprint } from '../../control/environment';
import { LiteralCipher } from '../../control/literal-cipher';
import { addressOf } from '../../graph/address';
import type { Graph, Move } from '../../graph/graph';
import { isDigestName, type Literals, literalsIn, renameLiterals, withoutDigestNames } from '../../graph/literals';
import type { RiskNote } from '../../graph/risk';
import type { NodeSpec, Settings } from '../../graph/specs';
import { sameValue } from '../../plan/equal';
import { pairLiterals, withAppliedNames } from '../../plan/literals';
import type { Plan } from '../../plan/plan';
import { findDaemon, remoteEndpoint } from '../daemon/connect';
import type { Host } from '../host';
import { type Compilation, compileHere } from '../project/compile';
import { findPlace } from '../project/place';
import { hasStore, storeLocation } from '../state/records';

/** What can decrypt the applied literals: a daemon, or a database with its key. */
export type AppliedLiterals = Pick<ControlApi, 'sameLiterals'>;

export interface ComparedLiterals {
  applied: Graph;
  /** Where a literal is unchanged, it has the name that it has in `applied`. */
  desired: Graph;
  risks: RiskNote[];
}

/** Where `findApplied` finds none, a literal that stays in its place is taken to be unchanged, and a risk says so. */
export async function compareLiterals(
  stored: Graph,
  { graph, moved, literals = {} }: { graph: Graph; moved?: readonly Move[]; literals?: Literals },
  findApplied: () => Promise<AppliedLiterals | undefined>,
): Promise<ComparedLiterals> {
  if (Object.keys(literals).length === 0) return { applied: stored, desired: graph, risks: [] };
  const applied = withoutDigestNames(stored, literals);
  const pairs = pairLiterals(applied, graph, moved).filter(
    (pair) => !Object.hasOwn(literals, pair.applied) && !isDigestName(pair.applied),
  );
  const appliedLiterals = pairs.length > 0 ? await findApplied() : undefined;
  if (!appliedLiterals) {
    const risks = distinct(pairs.map(({ address }) => address)).map(
      (address): RiskNote => ({
        code: 'not-compared',
        address: address === 'settings' ? undefined : address,
        identity: 'literal',
        message:
          'A state file cannot tell whether a secret that is written in the YAML has changed. Plan against the daemon, or make it a variable',
      }),
    );
    return { applied, desired: withAppliedNames(graph, pairs), risks };
  }
  const candidates = pairs.map((pair) => ({ name: pair.applied, value: literals[pair.desired] as string }));
  const same = await appliedLiterals.sameLiterals({ candidates });
  const unchanged = pairs.filter((_, index) => same[index]);
  return { applied, desired: withAppliedNames(graph, unchanged), risks: [] };
}

/** The database of the stopped daemon, if there is one. */
export function storedLiterals(host: Host): AppliedLiterals | undefined {
  if (!hasStore(host)) return undefined;
  return {
    async sameLiterals({ candidates }) {
      const { openStore } = await import('../../store/store');
      const { revisions, database } = await openStore(storeLocation(host), host.clock);
      const sealed = await revisions.sealedLiterals().finally(() => database.close());
      const known = new LiteralCipher(findPlace(host).state).open(sealed);
      return candidates.map(({ name, value }) => known[name] === value);
    },
  };
}

/** This machine's daemon or database, if a state file of that `lineage` came from it. */
export async function literalsOfLineage(host: Host, lineage: string): Promise<AppliedLiterals | undefined> {
  if (remoteEndpoint(host) || findPlace(host).state.readState()?.lineage !== lineage) return undefined;
  return (await findDaemon(host)) ?? storedLiterals(host);
}

/** For a plan that is saved: what shows later that its new literals are still the same, if there is a key here. */
export function fingerprintLiterals(host: Host, { patch }: Plan, literals: Literals): Fingerprints | undefined {
  const names = literalsIn([patch.put, patch.settings]).flatMap(({ name }) =>
    Object.hasOwn(literals, name) ? name : [],
  );
  const key = names.length > 0 ? localKey(host) : undefined;
  if (key === undefined) return undefined;
  return Object.fromEntries(names.map((name) => [name, fingerprint(key, name, literals[name] as string)]));
}

/** A saved plan does not hold its literals. The checkout may have the new ones, and the daemon has the rest. */
export async function literalsForSavedPlan(host: Host, plan: Plan): Promise<Literals> {
  const holders = [plan.patch.settings, ...plan.patch.put].filter((each) => literalsIn(each).length > 0);
  if (holders.length === 0 || findPlace(host).manifest === undefined) return {};
  const checkout = await compileHere(host).catch((error: unknown) => {
    if (error instanceof InvalidProject) return undefined;
    throw error;
  });
  if (!checkout) return {};
  const literals = { ...checkout.literals };
  const key = localKey(host);
  for (const holder of holders) {
    const inSamePlace = valuesByPlace(holder, checkout);
    for (const { place, name } of literalsIn(holder).filter((use) => !isDigestName(use.name))) {
      const planned = plan.literals?.[name];
      const value =
        key === undefined || planned === undefined
          ? inSamePlace.get(place)
          : Object.values(checkout.literals).find((each) => fingerprint(key, name, each) === planned);
      if (value !== undefined) literals[name] = value;
    }
  }
  return literals;
}

/**
 * The checkout's literals for a planned node. There are none if the node has been edited since it was planned, since
 * its secret may be meant for another host now.
 */
function valuesByPlace(
  planned: NodeSpec | Settings,
  { graph, literals }: Compilation,
): Map<string, string | undefined> {
  const written = 'kind' in planned ? graph.nodes[addressOf(planned)] : graph.settings;
  const unnamed = (spec: unknown): unknown => renameLiterals(spec, () => '');
  const uses = sameValue(unnamed(planned), unnamed(written)) ? literalsIn(written) : [];
  return new Map(uses.map(({ place, name }) => [place, literals[name]]));
}

function localKey(host: Host): string | undefined {
  return remoteEndpoint(host) ? undefined : findPlace(host).state.readFingerprintKey();
}
