// Runs the text of a program as it was applied, whatever has since become of its file in the project.
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { digest } from '../../base/digest';
import { repositoryOf } from '../../base/repository';
import type { AppliedProgram, PluginContext } from '../plugin';
import { mapProgram } from './command-words';

type Folders = Pick<PluginContext, 'projectDir' | 'dataDir'>;

/**
 * Calls `run` with `words`, in which the node's program, if the graph holds one, is a file with the applied text.
 * `cwd` is the folder from which the config names it.
 */
export async function withAppliedProgram<Result>(
  context: Folders & Pick<PluginContext, 'program'>,
  words: readonly string[],
  cwd: string,
  run: (command: string, args: string[]) => Promise<Result>,
): Promise<Result> {
  const { program, projectDir } = context;
  const [command = '', ...args] = mapProgram(words, (word, isStarted) =>
    program && resolve(cwd, word) === resolve(projectDir, program.path)
      ? appliedFile(program, context, isStarted)
      : undefined,
  );
  try {
    return await run(command, args);
  } finally {
    if (program?.secret) rmSync(folderOfCopy(program, context), { recursive: true, force: true });
  }
}

/** The path of a file with the applied text: the project's own while that is unchanged, and otherwise a copy. */
export function appliedFile(program: AppliedProgram, folders: Folders, isStarted: boolean): string {
  const own = resolve(folders.projectDir, program.path);
  return holds(own, bytesOf(program, isStarted), isStarted) ? own : appliedCopy(program, folders, isStarted);
}

/** The copy lies among links to the files around the project's own, so it finds its neighbours by the same paths. */
export function appliedCopy(program: AppliedProgram, folders: Folders, isStarted: boolean): string {
  const bytes = bytesOf(program, isStarted);
  const own = resolve(folders.projectDir, program.path);
  const top = topFolderOf(own, folders.projectDir);
  const root = folderOfCopy(program, folders);
  const copy = join(root, relative(top, own));
  if (!holds(copy, bytes, true)) {
    const draft = `${copy}.${process.pid}.tmp`;
    mkdirSync(dirname(copy), { recursive: true, mode: 0o700 });
    writeFileSync(draft, bytes, { mode: 0o700 });
    renameSync(draft, copy);
  }
  for (let folder = dirname(own); ; folder = dirname(folder)) {
    linkEntries(folder, join(root, relative(top, folder)), folders.dataDir);
    if (folder === top) return copy;
  }
}

function bytesOf({ content }: AppliedProgram, isStarted: boolean): Buffer {
  // Neither a byte order mark nor a carriage return can stand on a `#!` line.
  return Buffer.from(isStarted ? content.replace(/^\ufeff/, '').replaceAll('\r\n', '\n') : content);
}

function folderOfCopy({ path, content, secret }: AppliedProgram, { dataDir }: Folders): string {
  // A short secret could be guessed from a digest of its text.
  return join(dataDir, 'programs', digest(secret ? path : `${path}\n${content}`));
}

function holds(file: string, bytes: Buffer, mustBeExecutable: boolean): boolean {
  try {
    const { mode, size } = statSync(file);
    return (!mustBeExecutable || (mode & 0o100) !== 0) && size === bytes.length && readFileSync(file).equals(bytes);
  } catch {
    return false; // It is missing or unreadable, so a copy is needed.
  }
}

/** The highest folder in which a program may have neighbours: that of the git repository, else the project's. */
function topFolderOf(file: string, projectDir: string): string {
  let top = resolve(projectDir);
  while (top !== dirname(top) && !file.startsWith(top + sep)) top = dirname(top);
  return repositoryOf(top) ?? top;
}

function linkEntries(folder: string, counterpart: string, dataDir: string): void {
  if (!existsSync(folder)) return;
  const present = new Set(readdirSync(counterpart));
  for (const name of readdirSync(folder)) {
    const target = join(folder, name);
    // Git would take the links for the work tree, and a link to the state folder would lead back to itself.
    if (present.has(name) || name === '.git' || dataDir.startsWith(target + sep)) continue;
    symlinkSync(target, join(counterpart, name));
  }
}
