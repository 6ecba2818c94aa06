import { randomBytes, randomUUID } from 'node:crypto';
import { UserError } from '../base/errors';
import { parseOwnJson, stringifyJson } from '../base/json';
import { type Address, addressOf } from '../graph/address';
import type { ApplyAction } from '../graph/apply-action';
import type { Graph, GraphPatch, Move } from '../graph/graph';
import type { RevisionRecord } from '../graph/records';
import { emptyRevision, type Revision, type Uid, uidOf } from '../graph/revision';
import type { NodeSpec, RouteSpec } from '../graph/specs';
import { carryOut } from './apply-actions';
import { bulk, type Database, type Reader, type Writer } from './database';
import type { PastRevision } from './queries';
import { readFiles, readRecords } from './revision-rows';
import { changeHolds, type HoldKey } from './rollback-holds';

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
  notes?: unknown;
  holds?: { added: HoldKey[]; lifted: HoldKey[] };
  /** By name. */
  sealedLiterals: Record<string, string>;
  actions: ApplyAction[];
}

const META = bulk('keep', 'meta', 'name, value');
const REVISIONS = bulk(
  'insert',
  'revisions',
  'serial, at, who, git_commit, summary, message, pull_request, notes, settings, variables',
);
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
    const present = (await this.#identities()).map(({ uid, address }) => [address, uid] as const);
    return movesBetween(present, (await this.#at(serial, ''))?.uids ?? []);
  }

  #identities(): Promise<{ uid: Uid; address: Address }[]> {
    return this.#database.all('SELECT uid, address FROM identities');
  }

  /** A revision with only its transforms, which is all that its pending events need. */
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

  history(limit: number): Promise<RevisionRecord[]> {
    return readRecords(this.#database, limit);
  }

  async past(serial: number): Promise<PastRevision | undefined> {
    const after = await this.#at(serial, '');
    if (!after) return undefined;
    const before = (await this.#at(serial - 1, '')) ?? emptyRevision();
    const [record] = await readRecords(this.#database, 1, serial);
    const [row] = await this.#database.all<{ notes: string | null }>(
      'SELECT notes FROM revisions WHERE serial = ?',
      serial,
    );
    return {
      record: record as RevisionRecord,
      before: before.graph,
      after: after.graph,
      moves: movesBetween(before.uids, after.uids),
      notes: row?.notes ? parseOwnJson(row.notes) : undefined,
    };
  }

  /** The secrets written in the YAML of every revision, since a rollback needs those of an earlier one. */
  async sealedLiterals(): Promise<Record<string, string>> {
    const rows = await this.#database.all<{ name: string; sealed: string }>('SELECT name, sealed FROM literals');
    return Object.fromEntries(rows.map(({ name, sealed }) => [name, sealed]));
  }
}

type Identities = Iterable<readonly [Address, Uid]>;

function movesBetween(earlier: Identities, later: Identities): Move[] {
  const names = new Map(Array.from(earlier, ([address, uid]) => [uid, address]));
  return [...later].flatMap(([to, uid]) => {
    const from = names.get(uid) ?? to;
    return from === to ? [] : [{ from, to }];
  });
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
  const { from, to, patch, record, notes, holds, sealedLiterals } = transition;
  const latest = await latestSerial(sql);
  if (latest !== from.serial) throw stalePlan(`revision ${latest} has been applied since`);

  const { at, who, commit = null, summary, message = null, pullRequest = null } = record;
  const described = [at, who, commit, summary, message, pullRequest, notes === undefined ? null : stringifyJson(notes)];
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
  if (holds) await changeHolds(sql, holds.added, holds.lifted);

  await carryOut(sql, transition.actions, from, to);
  sql.announce({ topic: 'revision' });
}

/** Notes that a revision now runs with other values of its variables. Call it as a turn's commit. */
export async function writeValues(sql: Writer, revision: StoredRevision, actions: ApplyAction[]): Promise<void> {
  const { variables, serial } = revision;
  await sql.run('UPDATE revisions SET variables = ? WHERE serial = ?', JSON.stringify(variables), serial);
  await followNewValues(sql, revision, actions);
}

/** Does what other values of a revision's variables call for. Call it as a turn's commit. */
export async function followNewValues(sql: Writer, revision: Revision, actions: ApplyAction[]): Promise<void> {
  await carryOut(sql, actions, revision, revision);
  sql.announce({ topic: 'routing' });
}
