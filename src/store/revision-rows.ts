// Reads the rows that describe revisions.
import { fileOf } from '../graph/graph';
import type { RevisionRecord } from '../graph/records';
import type { NodeSpec } from '../graph/specs';
import { type Reader, Where } from './database';

interface RecordRow extends Pick<RevisionRecord, 'serial' | 'at' | 'who' | 'summary'> {
  git_commit: string | null;
  message: string | null;
  pull_request: string | null;
}

/** Newest first, or only the one with that serial. */
export async function readRecords(sql: Reader, limit: number, serial?: number): Promise<RevisionRecord[]> {
  const where = new Where().and('serial = ?', serial);
  const rows = await sql.all<RecordRow>(
    `SELECT serial, at, who, git_commit, summary, message, pull_request FROM revisions WHERE ${where}
     ORDER BY serial DESC LIMIT ?`,
    ...where.parameters,
    limit,
  );
  return rows.map(({ git_commit, message, pull_request, ...row }) => ({
    ...row,
    commit: git_commit ?? undefined,
    message: message ?? undefined,
    pullRequest: pull_request ?? undefined,
  }));
}

export async function readFiles(sql: Reader, specs: readonly NodeSpec[]): Promise<Record<string, string>> {
  const digests = [...new Set(specs.flatMap((spec) => fileOf(spec)?.digest ?? []))];
  const rows = await sql.all<{ digest: string; content: string }>(
    'SELECT digest, content FROM files WHERE digest IN ?',
    digests,
  );
  return Object.fromEntries(rows.map(({ digest, content }) => [digest, JSON.parse(content) as string]));
}
