import { randomBytes, randomUUID } from 'node:crypto';
import { UserError } from '../base/errors';
import { parseOwnJson, stringifyJson } from '../base/json';
import { type Address, addressOf, kindOf } from '../graph/address';
import { fileOf, findNode, type Graph, type GraphPatch, type Move } from '../graph/graph';
import type { RevisionRecord } from '../graph/records';
import { emptyRevision, type Revision, type Uid, uidOf } from '../graph/revision';
import type { NodeSpec, RouteSpec } from '../graph/specs';
import { bulk, type Database, type Reader, type Writer } from './database';
import { beginHandovers, handOverPart } from './handovers';
import { encodeReason } from './reasons';
import { setTimers } from './turn';
import { makeWakesDue } from './wakes';

export interface StoredRevision extends Revision {
  /** The fingerprints of the values that it was applied, or last started, with. */
  variables: Record<string, string>;
}

/** An apply, as the store carries it out. */
export interface Transition {
  from: Revision;
  to: StoredRevision;
  patch: GraphPatch;
  record: Omit<RevisionRecord, 'serial'>;
  /** By name. */
  sealedLiterals: Record<string, string>;
  /** Actors that now work differently, so that their queued wakes are worth trying at once. */
  changedActors: Uid[];
  /** Routes whose waiting events may now be due at another time. */
  changedPolicies: Uid[];
}

const META = bulk('keep', 'meta', 'name, value');
const REVISIONS = bulk('insert', 'revisions', 'serial, at, who, git_commit, summary, settings, variables');
const IDENTITIES = bulk('replace', 'identities', 'uid, address');
const NODES = bulk('insert', 'nodes', 'uid, since_serial, spec');
const FILES = bulk('keep', 'files', 'digest, content');
const LITERALS = bulk('replace', 'literals', 'name, sealed');

/** Every graph that has been applied. Each apply stores only the nodes that it changed. */
export class Revisions {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Made on first use, and the same ever after. */
  identity(): Promise<{ lineage: string; fingerprintKey: string }> {
    return this.#database.transaction(async (sql) => {
      await sql.bulk(META, [
        ['lineage', randomUUID()],
        ['fingerprint_key', randomBytes(32).toString('hex')],
      ]);
      await sql.bulk(
        IDENTITIES,
        Array.from(emptyRevision().uids, ([address, uid]) => [uid, address]),
      );
      const rows = await sql.all<{ name: string; value: string }>('SELECT name, value FROM meta');
      const meta = new Map(rows.map(({ name, value }) => [name, value]));
      return { lineage: meta.get('lineage') as string, fingerprintKey: meta.get('fingerprint_key') as string };
    });
  }

  serial(): Promise<number> {
    return latestSerial(this.#database);
  }

  async latest(): Promise<StoredRevision> {
    const text = 'SELECT serial, variables FROM revisions ORDER BY serial DESC LIMIT 1';
    const [row] = await this.#database.all<{ serial: number; variables: string }>(text);
    const graph = row && (await this.graphAt(row.serial));
    if (!graph) return { ...emptyRevision(), variables: {} };
    const uids = new Map((await this.#identities()).map(({ uid, address }) => [address, uid]));
    // An apply between these reads may have moved a node.
    if ((await this.serial()) !== row.serial) return this.latest();
    return { serial: row.serial, graph, uids, variables: JSON.parse(row.variables) as Record<string, string> };
  }

  async graphAt(serial: number): Promise<Graph | undefined> {
    return (await this.#at(serial, ''))?.graph;
  }

  async movesBackTo(serial: number): Promise<Move[]> {
    const present = new Map((await this.#identities()).map(({ uid, address }) => [uid, address]));
    return [...((await this.#at(serial, ''))?.uids ?? [])].flatMap(([to, uid]) => {
      const from = present.get(uid) ?? to;
      return from === to ? [] : [{ from, to }];
    });
  }

  #identities(): Promise<{ uid: Uid; address: Address }[]> {
    return this.#database.all('SELECT uid, address FROM identities');
  }

  /** Enough of a revision to run its transforms. */
  async transformsAt(serial: number): Promise<Revision> {
    return (await this.#at(serial, 'transform.')) ?? emptyRevision();
  }

  /** Its nodes whose addresses start with `prefix`, and their uids by the names that they had then. */
  async #at(serial: number, prefix: string): Promise<Revision | undefined> {
    const sql = this.#database;
    const [revision] = await sql.all<{ settings: string }>('SELECT settings FROM revisions WHERE serial = ?', serial);
    if (!revision) return undefined;
    const rows = await sql.all<{ uid: Uid; spec: string }>(
      `SELECT uid, spec FROM nodes WHERE uid IN (SELECT uid FROM identities WHERE address LIKE ?)
       AND since_serial <= ? AND (until_serial IS NULL OR until_serial > ?) ORDER BY uid`,
      `${prefix}%`,
      serial,
      serial,
    );
    const specs = rows.map(({ spec }) => parseOwnJson<NodeSpec>(spec));
    const nodes = Object.fromEntries(specs.map((spec) => [addressOf(spec), spec]));
    const uids = new Map([
      ...emptyRevision().uids,
      ...specs.map((spec, index) => [addressOf(spec), rows[index]?.uid as Uid] as const),
    ]);
    return {
      serial,
      uids,
      graph: { settings: parseOwnJson(revision.settings), nodes, files: await readFiles(sql, specs) },
    };
  }

  /** A route as it was in that revision, or as it last was before it, with its prompt. */
  async routeAt(route: Uid, serial: number): Promise<{ spec: RouteSpec; files: Record<string, string> }> {
    const text = 'SELECT spec FROM nodes WHERE uid = ? AND since_serial <= ? ORDER BY since_serial DESC LIMIT 1';
    const [row] = await this.#database.all<{ spec: string }>(text, route, serial);
    if (!row) throw new Error(`Revision ${serial} has no route ${route}`);
    const spec = parseOwnJson<RouteSpec>(row.spec);
    return { spec, files: await readFiles(this.#database, [spec]) };
  }

  async history(limit: number): Promise<RevisionRecord[]> {
    const rows = await this.#database.all<Omit<RevisionRecord, 'commit'> & { git_commit: string | null }>(
      'SELECT serial, at, who, git_commit, summary FROM revisions ORDER BY serial DESC LIMIT ?',
      limit,
    );
    return rows.map(({ git_commit, ...row }) => ({ ...row, commit: git_commit ?? undefined }));
  }

  /** Of every revision, so that a rollback finds its own. */
  async sealedLiterals(): Promise<Record<string, string>> {
    const rows = await this.#database.all<{ name: string; sealed: string }>('SELECT name, sealed FROM literals');
    return Object.fromEntries(rows.map(({ name, sealed }) => [name, sealed]));
  }
}

async function latestSerial(sql: Reader): Promise<number> {
  return (await sql.all<{ serial: number | null }>('SELECT max(serial) AS serial FROM revisions'))[0]?.serial ?? 0;
}

export function stalePlan(why: string): UserError {
  return new UserError(
    'stale-plan',
    `The plan is stale: ${why}`,
    'Nothing was changed. Plan again, and apply the new plan.',
  );
}

/** Call it as a turn's commit. */
export async function writeTransition(sql: Writer, transition: Transition): Promise<void> {
  const { from, to, patch, record, sealedLiterals } = transition;
  const latest = await latestSerial(sql);
  if (latest !== from.serial) throw stalePlan(`revision ${latest} has been applied since`);

  const described = [record.at, record.who, record.commit ?? null, record.summary];
  await sql.bulk(REVISIONS, [[to.serial, ...described, stringifyJson(patch.settings), JSON.stringify(to.variables)]]);
  const renamed = [...to.uids].filter(([address, uid]) => from.uids.get(address) !== uid);
  await sql.bulk(
    IDENTITIES,
    renamed.map(([address, uid]) => [uid, address]),
  );
  const ended = [
    ...patch.remove.map((address) => uidOf(from, address)),
    ...patch.put.map((spec) => uidOf(to, addressOf(spec))),
  ];
  await sql.run('UPDATE nodes SET until_serial = ? WHERE uid IN ? AND until_serial IS NULL', to.serial, ended);
  await sql.bulk(
    NODES,
    patch.put.map((spec) => [uidOf(to, addressOf(spec)), to.serial, stringifyJson(spec)]),
  );
  await sql.bulk(
    FILES,
    Object.entries(patch.files).map(([digest, content]) => [digest, JSON.stringify(content)]),
  );
  await sql.bulk(LITERALS, Object.entries(sealedLiterals));

  await handOverWakes(sql, transition);
  await forgetRemoved(sql, transition);
  await makeWakesDue(sql, transition.changedActors);
  await reschedule(sql, transition.changedPolicies);
  sql.announce({ topic: 'revision' });
}

/** Notes that a revision now runs with other values of its variables. Call it as a turn's commit. */
export async function writeValues(
  sql: Writer,
  { to, changedActors, changedPolicies }: Pick<Transition, 'to' | 'changedActors' | 'changedPolicies'>,
): Promise<void> {
  await sql.run('UPDATE revisions SET variables = ? WHERE serial = ?', JSON.stringify(to.variables), to.serial);
  await makeWakesDue(sql, changedActors);
  await reschedule(sql, changedPolicies);
  sql.announce({ topic: 'routing' });
}

/** Has the engine look at these routes' groups again, and work out anew when each is due. */
async function reschedule(sql: Writer, routes: readonly Uid[]): Promise<void> {
  await sql.run('UPDATE wake_groups SET due_at = 0 WHERE route IN ?', routes);
  await sql.run('UPDATE timers SET free_at = 0 WHERE route IN ?', routes);
  await setTimers(sql, routes);
}

/** When a route names another actor, what it has queued goes there. That of a removed route or actor is dead. */
async function handOverWakes(sql: Writer, { from, to, patch }: Transition): Promise<void> {
  while (await handOverPart(sql));
  const formerName = new Map(patch.moves.map((move) => [move.to, move.from]));
  const successors = new Map<Uid, Uid>();
  for (const spec of patch.put) {
    const address = formerName.get(addressOf(spec)) ?? addressOf(spec);
    const before = spec.kind === 'route' && findNode(from.graph, 'route', address.slice('route.'.length));
    if (!before) continue;
    const actor = uidOf(to, `actor.${spec.then.actor}`);
    if (actor !== uidOf(from, `actor.${before.then.actor}`)) successors.set(uidOf(to, addressOf(spec)), actor);
  }
  const removed = new Set(patch.remove.map((address) => uidOf(from, address)));
  if (successors.size + removed.size === 0) return;
  await beginHandovers(sql, ({ route, actor }) => {
    const successor = successors.get(route);
    if (successor !== undefined) return successor === actor ? undefined : { successor };
    if (removed.has(route)) return { reason: { code: 'route_removed' } };
    return removed.has(actor) ? { reason: { code: 'actor_removed' } } : undefined;
  });
}

async function forgetRemoved(sql: Writer, { from, patch }: Transition): Promise<void> {
  if (patch.remove.length === 0) return;
  const removed = (...kinds: string[]): Uid[] =>
    patch.remove.filter((address) => kinds.includes(kindOf(address))).map((address) => uidOf(from, address));
  // These have not been through its transforms, so they must not become wakes that could be sent.
  const hold = "UPDATE outcomes SET state = 'held', reason = ? WHERE state = 'pending' AND route IN ?";
  await sql.run(hold, encodeReason({ code: 'route_removed' }), removed('route'));
  await reschedule(sql, removed('route'));
  await sql.run('DELETE FROM cursors WHERE source IN ?', removed('source'));
  await sql.run('DELETE FROM pauses WHERE uid IN ?', removed('route', 'actor'));
  for (const uid of removed('route', 'source'))
    await sql.run('DELETE FROM memories WHERE key >= ? AND key < ?', `${uid}:`, `${uid};`);
}

async function readFiles(sql: Reader, specs: readonly NodeSpec[]): Promise<Record<string, string>> {
  const digests = [...new Set(specs.flatMap((spec) => fileOf(spec)?.digest ?? []))];
  const rows = await sql.all<{ digest: string; content: string }>(
    'SELECT digest, content FROM files WHERE digest IN ?',
    digests,
  );
  return Object.fromEntries(rows.map(({ digest, content }) => [digest, JSON.parse(content) as string]));
}
