// Rotated files are named for the moment of their rotation: `orgloop.log.2030-01-31T08-05-00-123Z`, then `.gz`.
import { createReadStream, createWriteStream } from 'node:fs';
import { readdir, rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';

const SUFFIX = /^\.(\d{4}-\d\d-\d\dT\d\d)-(\d\d)-(\d\d)-(\d{3})Z(?:\.gz)?$/;

export async function setAside(path: string, now: number): Promise<void> {
  // Always later than the others, so that none is overwritten and names sort in order even if the clock goes back.
  const [newest] = await listRotated(path);
  const stamp = new Date(Math.max(now, (newest?.at ?? 0) + 1)).toISOString().replace(/[:.]/g, '-');
  await rename(path, `${path}.${stamp}`);
}

/** Deletes what is past a limit, and compresses the rest. It touches only names that rotation makes. */
export async function tidyRotated(
  path: string,
  { keep, since, compress }: { keep: number; since: number; compress: boolean },
): Promise<void> {
  const rotated = await listRotated(path);
  // A crash while compressing leaves a file under both names, which count as one.
  const kept = new Set([...new Set(rotated.map(({ at }) => at))].slice(0, keep));
  for (const { file, at } of rotated.toReversed()) {
    if (!kept.has(at) || at < since) await rm(file, { force: true });
    else if (compress && !file.endsWith('.gz')) await gzip(file);
  }
}

/** By way of a draft, since another daemon may be compressing the same file. */
async function gzip(file: string): Promise<void> {
  const draft = `${file}.${process.pid}.tmp`;
  try {
    await pipeline(createReadStream(file), createGzip(), createWriteStream(draft, { mode: 0o600 }));
    await rename(draft, `${file}.gz`);
    await rm(file, { force: true });
  } finally {
    await rm(draft, { force: true });
  }
}

/** Newest first. */
async function listRotated(path: string): Promise<{ file: string; at: number }[]> {
  const folder = dirname(path);
  const name = basename(path);
  return (await readdir(folder))
    .filter((each) => each.startsWith(name) && SUFFIX.test(each.slice(name.length)))
    .map((each) => ({
      file: join(folder, each),
      at: Date.parse(each.slice(name.length).replace(SUFFIX, '$1:$2:$3.$4Z')),
    }))
    .sort((a, b) => b.at - a.at);
}
