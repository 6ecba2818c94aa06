import { groupBy } from '../base/collections';
import { parseOwnJson } from '../base/json';
import type { Address } from '../graph/address';
import type { Uid } from '../graph/revision';
import type { RollbackHold } from '../graph/rollback-hold';
import type { NodeSpec, Settings } from '../graph/specs';
import { bulk, type Reader, type Writer } from './database';
import { readFiles, readRecords } from './revision-rows';

/** Stands for the settings where a node's uid would be. */
export const SETTINGS_UID: Uid = -1;

/** The hold of one rollback on one node. */
export interface HoldKey {
  serial: number;
  uid: Uid;
}

const HOLDS = bulk('keep', 'rollback_holds', 'serial, uid', 2);

const specAt = (serial: string): string => `(SELECT spec FROM nodes WHERE nodes.uid = holds.uid
  AND since_serial <= ${serial} AND (until_serial IS NULL OR until_serial > ${serial}))`;

interface HoldRow {
  serial: number;
  /** Null for the settings. */
  address: Address | null;
  undone: string | null;
  restored: string | null;
}

/** The holds on these nodes and on the settings, oldest rollback first. */
export async function readHolds(sql: Reader, addresses: readonly Address[]): Promise<RollbackHold[]> {
  const rows = await sql.all<HoldRow>(
    `SELECT serial, address, ${specAt('holds.serial - 1')} AS undone, ${specAt('holds.serial')} AS restored
     FROM rollback_holds AS holds JOIN identities ON identities.uid = holds.uid WHERE address IN ?
     UNION ALL SELECT serial, NULL, (SELECT settings FROM revisions WHERE revisions.serial = holds.serial - 1),
       (SELECT settings FROM revisions WHERE revisions.serial = holds.serial)
     FROM rollback_holds AS holds WHERE uid = ${SETTINGS_UID} ORDER BY 1, 2`,
    addresses,
  );
  const holds: RollbackHold[] = [];
  for (const [serial, own] of groupBy(rows, (row) => row.serial)) {
    const nodes = own.flatMap(({ address, undone, restored }) =>
      address === null ? [] : { address, undone: parsed<NodeSpec>(undone), restored: parsed<NodeSpec>(restored) },
    );
    const row = own.find(({ address }) => address === null);
    const settings = row && {
      undone: parsed<Settings>(row.undone) ?? {},
      restored: parsed<Settings>(row.restored) ?? {},
    };
    const files = await readFiles(
      sql,
      nodes.flatMap(({ undone, restored }) => [undone ?? [], restored ?? []].flat()),
    );
    for (const rollback of await readRecords(sql, 1, serial)) holds.push({ rollback, nodes, settings, files });
  }
  return holds;
}

export async function changeHolds(sql: Writer, added: readonly HoldKey[], lifted: readonly HoldKey[]): Promise<void> {
  for (const [serial, own] of groupBy(lifted, (key) => key.serial)) {
    const uids = own.map(({ uid }) => uid);
    await sql.run('DELETE FROM rollback_holds WHERE serial = ? AND uid IN ?', serial, uids);
  }
  await sql.bulk(
    HOLDS,
    added.map(({ serial, uid }) => [serial, uid]),
  );
}

function parsed<T>(text: string | null): T | undefined {
  return text === null ? undefined : parseOwnJson<T>(text);
}
