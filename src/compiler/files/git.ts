import { join, posix } from 'node:path';
import { UserError } from '../../base/errors';
import { LIMITS } from '../../base/limits';
import { isRepository } from '../../base/repository';
import { oneLine } from '../../base/text';
import { runGitSync } from '../../sdk/process/git';
import { diskFiles } from './disk';
import { type FileInfo, isYaml, type ProjectFiles } from './files';

interface GitObject {
  mode: string;
  id: string;
  size: number;
  folder: boolean;
  /** The checkout whose git holds it: the project's, or a submodule's. */
  holder: string;
}

interface Tree {
  objects: Map<string, GitObject>;
  children: Map<string, string[]>;
}

export interface CommitFiles extends ProjectFiles {
  /** The packages whose YAML had to be read as it is installed now. */
  borrowed: Set<string>;
}

const SYMBOLIC_LINK = '120000';
const SUBMODULE = '160000';
const MAX_LINKS = 40;

/** The project as it is in a commit, read from git's objects. Installed packages, which git lacks, come from disk. */
export function gitFiles(projectDir: string, ref: string): CommitFiles {
  const disk = diskFiles(projectDir);
  const commit = commitOf(disk.dir, ref);
  const prefix = prefixOf(disk.dir);
  const tree: Tree = { objects: new Map(), children: new Map() };
  const { objects, children } = tree;
  addFilesOfCommit(tree, '.', disk.dir, commit);
  const borrowed = new Set<string>();
  const blobs = new Map<string, Buffer>();
  const inRepository = (path: string): string => posix.join(prefix, path).replace(/\/$/, '');
  const isInstalled = (path: string): boolean => /(?:^|\/)node_modules\//.test(path) && !follow(inRepository(path));

  /** One git process reads the wanted file and similar ones in its folder, since those are mostly wanted next. */
  function blobAt(path: string): Buffer {
    const { id, holder } = objects.get(path) as GitObject;
    if (!blobs.has(id)) {
      const folder = posix.dirname(path);
      const alike = (children.get(folder) ?? [])
        .filter((name) => (isYaml(path) ? isYaml(name) : posix.extname(name) === '.md'))
        .flatMap((name) => objects.get(posix.join(folder, name)) ?? [])
        .filter((each) => !each.folder && each.size <= LIMITS.attachedFileBytes);
      for (const [key, blob] of readBlobs(holder, [id, ...alike.map((each) => each.id)])) blobs.set(key, blob);
    }
    return blobs.get(id) as Buffer;
  }

  /** The path with its links followed, if it exists in the commit. */
  function follow(path: string, links = 0): string | undefined {
    const steps = path.split('/');
    for (let end = 1; end <= steps.length; end++) {
      const head = steps.slice(0, end).join('/');
      const object = objects.get(head);
      if (!object || links > MAX_LINKS) return undefined;
      if (object.mode === SUBMODULE) enterSubmodule(head, object.id);
      if (object.mode !== SYMBOLIC_LINK) continue;
      const target = blobAt(head).toString();
      if (target.startsWith('/')) return undefined;
      return follow(posix.join(posix.dirname(head), target, ...steps.slice(end)).replace(/\/$/, ''), links + 1);
    }
    return path;
  }

  function enterSubmodule(path: string, pinned: string): void {
    const holder = join(disk.dir, posix.relative(`/${prefix}`, `/${path}`));
    if (!isRepository(holder) || !runGitSync(['cat-file', '-e', pinned], { cwd: holder }).ok) {
      const help = `Run "git submodule update --init", then "git -C ${path} fetch origin ${pinned}".`;
      throw new UserError('git', `The submodule ${path} lacks the commit ${pinned.slice(0, 12)}`, help);
    }
    addFilesOfCommit(tree, path, holder, pinned);
  }

  function read(file: FileInfo): Buffer {
    if (objects.has(inRepository(file.real))) return blobAt(inRepository(file.real));
    const name = /.*node_modules\/((?:@[^/]+\/)?[^/]+)\//s.exec(file.path)?.[1];
    if (name && isYaml(file.path)) borrowed.add(name);
    return disk.read(file);
  }

  function stat(path: string): FileInfo | undefined {
    const real = follow(inRepository(path));
    if (real === undefined) return undefined;
    const { folder, size, mode } = objects.get(real) as GitObject;
    return { path, real: posix.relative(`/${prefix}`, `/${real}`) || '.', folder, size, executable: mode === '100755' };
  }

  /** A workspace's package is a link back into the repository, and that part is read from the commit. */
  function statInstalled(path: string): FileInfo | undefined {
    const found = disk.stat(path);
    const tracked = found && stat(found.real);
    return tracked ? { ...tracked, path } : found;
  }

  return {
    dir: disk.dir,
    boundary: disk.boundary,
    historic: true,
    stat: (path) => (isInstalled(path) ? statInstalled(path) : stat(path)),
    borrowed,
    read,
    list(folder) {
      const real = follow(inRepository(isInstalled(folder) ? (disk.stat(folder)?.real ?? folder) : folder));
      if (real === undefined) return isInstalled(folder) ? disk.list(folder) : [];
      const names = children.get(real) ?? [];
      return names.map((name) => ({ name, folder: objects.get(posix.join(real, name))?.folder === true }));
    },
  };
}

/** How a file on disk stands with git. `edited` is tracked, with changes that have not been added. */
export type Standing = 'added' | 'edited' | 'untracked' | 'ignored';

/** Takes real paths from the project. */
export function standingsIn(projectDir: string): (path: string) => Standing {
  const listed = (...args: string[]): string[] => git(projectDir, args).toString().normalize().split('\0').slice(0, -1);
  const prefix = prefixOf(projectDir).normalize();
  const tracked = new Set(listed('ls-files', '-z', '--full-name', '--recurse-submodules', ':/'));
  const edited = listed('diff', '-z', '--name-only', '--no-relative', '--ignore-submodules=untracked');
  let ignored: string[] | undefined;
  return (fromProject) => {
    const path = posix.join(prefix, fromProject.normalize());
    // A folder or a submodule stands for all that is in it.
    const covers = (each: string): boolean => path === each || path.startsWith(posix.join(each, '/'));
    if (tracked.has(path)) return edited.some(covers) ? 'edited' : 'added';
    ignored ??= listed('ls-files', '-z', '--full-name', '-oi', '--exclude-standard', '--directory', ':/');
    return ignored.some(covers) ? 'ignored' : 'untracked';
  };
}

function prefixOf(dir: string): string {
  return git(dir, ['rev-parse', '--show-prefix']).toString().replace(/\n$/, '');
}

function git(dir: string, args: string[], input?: string): Buffer {
  const { ok, stdout, stderr } = runGitSync(args, { cwd: dir, input });
  if (ok) return stdout;
  const help = /not a git repository/.test(stderr) ? 'A git ref can be read only inside a clone.' : undefined;
  throw new UserError('git', `git failed: ${oneLine(stderr)}`, help);
}

export function isCommit(dir: string, ref: string): boolean {
  return resolveRef(dir, ref).ok;
}

function resolveRef(dir: string, ref: string): ReturnType<typeof runGitSync> {
  return runGitSync(['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`], { cwd: dir });
}

function commitOf(dir: string, ref: string): string {
  const { ok, stdout } = resolveRef(dir, ref);
  if (ok) return stdout.toString().trim();
  if (git(dir, ['rev-parse', '--is-shallow-repository']).toString().trim() !== 'true') {
    const help = `Check its spelling, or run "git fetch". A branch that you never checked out is "origin/<branch>".`;
    throw new UserError('unknown-ref', `git knows no commit "${ref}"`, help);
  }
  const branch = /^(?:origin\/)?([\w./-]+)$/.exec(ref)?.[1];
  const fetch =
    branch && !/^[\da-f]{7,}$|\.\./.test(branch)
      ? `"git fetch --depth=1 origin ${branch}:refs/remotes/origin/${branch}" and use origin/${branch}`
      : '"git fetch --unshallow"';
  throw new UserError(
    'shallow-clone',
    `This is a shallow clone, and "${ref}" is not in it`,
    `Run ${fetch}. In GitHub Actions, give the checkout step "fetch-depth: 0"; in GitLab CI, set GIT_DEPTH to 0.`,
  );
}

/** Puts the files of a commit into the tree, at `root`. */
function addFilesOfCommit({ objects, children }: Tree, root: string, holder: string, commit: string): void {
  objects.set(root, { mode: '040000', id: commit, size: 0, folder: true, holder });
  for (const line of git(holder, ['ls-tree', '-r', '-t', '-l', '-z', '--full-tree', commit]).toString().split('\0')) {
    const [, mode = '', type, id = '', size, name] = /^(\d+) (\w+) (\w+) +(\S+)\t(.+)$/s.exec(line) ?? [];
    if (name === undefined) continue;
    const path = root === '.' ? name : `${root}/${name}`;
    objects.set(path, { mode, id, size: Number(size) || 0, folder: type !== 'blob', holder });
    const siblings = children.get(posix.dirname(path)) ?? [];
    siblings.push(posix.basename(path));
    children.set(posix.dirname(path), siblings);
  }
}

function* readBlobs(dir: string, ids: string[]): Generator<[string, Buffer]> {
  const output = git(dir, ['cat-file', '--batch'], `${ids.join('\n')}\n`);
  let at = 0;
  for (const id of ids) {
    const start = output.indexOf('\n', at) + 1;
    const size = Number(output.toString('latin1', at, start).split(' ')[2]);
    if (Number.isNaN(size))
      throw new UserError('git', `This clone lacks the object ${id}`, 'Run "git fetch --refetch".');
    yield [id, output.subarray(start, start + size)];
    at = start + size + 1;
  }
}
