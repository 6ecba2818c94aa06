import { isUtf8 } from 'node:buffer';
import { isAbsolute, join, posix, relative, resolve, sep } from 'node:path';
import { UserError } from '../../base/errors';
import { LIMITS } from '../../base/limits';
import { didYouMean } from '../../base/suggest';
import { decodeText } from '../../base/text';
import { formatSize } from '../../base/units';

export interface FileInfo {
  path: string;
  /** The same path once symbolic links are followed. */
  real: string;
  folder: boolean;
  size: number;
  executable: boolean;
  /** On disk: differs for every copy of a file, and after every change to it. */
  identity?: string;
}

/** A project's files, on disk or in a git commit. Paths start at the project, use slashes, and may go up with `..`. */
export interface ProjectFiles {
  /** Where the project is on disk. */
  dir: string;
  /** The path to the root of its git repository, else to the project itself. */
  boundary: string;
  /** The path to the state folder, which `ORGLOOP_STATE_DIR` may have given any name. */
  state?: string;
  /** An earlier commit, whose packages need not be installed any more. */
  historic?: boolean;
  stat(path: string): FileInfo | undefined;
  read(file: FileInfo): Buffer;
  /** Empty for what is no folder. */
  list(folder: string): { name: string; folder: boolean }[];
}

/** The project or one module: where its paths start. */
export interface Home {
  root: string;
  /** An installed package's real folder. It may read its own files wherever it is linked from. */
  installed?: string;
}

/** The files that were found and the folders that were listed. */
export interface Sources {
  files: Set<string>;
  folders: Set<string>;
}

/** The same files, with a note in `sources` of each that is used. */
export function notingSources(files: ProjectFiles, sources: Sources): ProjectFiles {
  return {
    ...files,
    stat(path) {
      const found = files.stat(path);
      if (found && !found.folder) sources.files.add(found.path).add(found.real);
      return found;
    },
    list(folder) {
      sources.folders.add(folder);
      return files.list(folder);
    },
  };
}

export function isYaml(path: string): boolean {
  return /\.ya?ml$/i.test(path);
}

export function pathFrom(dir: string, absolute: string): string {
  return relative(dir, absolute).replaceAll(sep, '/') || '.';
}

/** Where `written` points when read from `folder`. */
export function pathTo(files: ProjectFiles, folder: string, written: string): string {
  return pathFrom(files.dir, resolve(files.dir, folder, written.replaceAll('\\', '/')));
}

/** The YAML files in a folder and below it. A subfolder that is a module or a package of its own is left out. */
export function yamlFilesIn(files: ProjectFiles, folder: string, nested = false): string[] {
  const entries = files.list(folder).filter(({ name }) => !name.startsWith('.') && name !== 'node_modules');
  if (nested && entries.some(({ name }) => /^(?:module\.ya?ml|package\.json)$/i.test(name))) return [];
  return entries
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap(({ name, folder: isFolder }) => {
      const path = folder === '.' ? name : `${folder}/${name}`;
      if (isFolder) return yamlFilesIn(files, path, true);
      return isYaml(name) ? [path] : [];
    });
}

const PRIVATE = /(?:^|\/)(?:\.env|\.git\/|\.orgloop\/)|\.env$/im;

/** Why a file may not be read, if so. Plans and code frames print what they read, into pull requests too. */
export function refusalOf(files: ProjectFiles, home: Home, { path, real }: FileInfo): UserError | undefined {
  if (PRIVATE.test(`${path}\n${real}`) || (files.state !== undefined && real.startsWith(`${files.state}/`))) {
    const help = 'Plans print these files, so none may be a .env file or lie under .git or the state folder.';
    return new UserError('private-file', `${path} may hold secrets`, help);
  }
  const leaves = (from: string): boolean => from === '..' || from.startsWith('../') || isAbsolute(from);
  const within = (folder?: string): boolean =>
    folder !== undefined && !leaves(pathFrom(resolve(files.dir, folder), resolve(files.dir, real)));
  if (!leaves(real) || within(files.boundary) || within(home.installed)) return undefined;
  const help = 'Plans print these files, so they must lie inside the project or its git repository.';
  return new UserError('outside-project', `${path} ${path === real ? 'lies' : 'leads'} outside the project`, help);
}

/** The file or folder that `written` names: beside the file that declares it, else from the root of its home. */
export function findPath(files: ProjectFiles, home: Home, declaring: string, written: string): FileInfo {
  const paths = [...new Set([posix.dirname(declaring), home.root].map((folder) => pathTo(files, folder, written)))];
  // An accent has two spellings, which look alike and which macOS takes for the same name.
  const found = paths.flatMap(
    (path) => files.stat(path) ?? files.stat(path.normalize('NFC')) ?? files.stat(path.normalize('NFD')) ?? [],
  );
  const [first, second] = found.filter((file) => !refusalOf(files, home, file));
  if (first && second && first.real !== second.real) {
    const help = 'Rename or remove one of them.';
    throw new UserError('ambiguous-file', `"${written}" could be ${first.path} or ${second.path}`, help);
  }
  if (first) return first;
  if (found[0]) throw refusalOf(files, home, found[0]);
  const neighbours = paths.flatMap((path) => {
    const folder = files.stat(posix.dirname(path));
    return folder && !refusalOf(files, home, folder) ? files.list(folder.path).map(({ name }) => name) : [];
  });
  const help = didYouMean(posix.basename(written), neighbours) ?? `Looked for ${paths.join(' and ')}.`;
  throw new UserError('missing-file', `"${written}" does not exist`, help);
}

/** The folder of an installed package, found the way Node finds it. */
export function findPackage(files: ProjectFiles, from: string, name: string): FileInfo | undefined {
  if (!/^(?:@\w[\w.-]*\/)?\w[\w.-]*(?:\/\w[\w.-]*)*$/.test(name)) return undefined;
  for (let folder = resolve(files.dir, from); ; folder = resolve(folder, '..')) {
    const found = files.stat(pathFrom(files.dir, join(folder, 'node_modules', name)));
    if (found || folder === resolve(folder, '..')) return found;
  }
}

/** A file's text with its line ends as they are. */
export function readText(files: ProjectFiles, file: FileInfo, limit: number): string {
  if (file.folder) throw new UserError('missing-file', `${file.path} is a folder, not a file`);
  if (file.size > limit) {
    throw new UserError('too-large', `${file.path} is larger than the limit of ${formatSize(limit)}`);
  }
  const bytes = files.read(file);
  if (isPlainText(bytes)) return decodeText(bytes);
  throw new UserError('not-utf-8', `${file.path} is not UTF-8 text`, 'Save it with the encoding UTF-8.');
}

/** A file past the limit on other files is taken for a binary, without being read. */
export function isText(files: ProjectFiles, file: FileInfo): boolean {
  return file.size <= LIMITS.otherFileBytes && isPlainText(files.read(file));
}

function isPlainText(bytes: Buffer): boolean {
  return isUtf8(bytes) && !bytes.includes(0);
}

export function withLineFeeds(text: string): string {
  return text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
}
