import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, posix, relative } from 'node:path';
import { UserError } from '../../base/errors';
import type { Host } from '../host';

/** Where a project keeps its own copy of the editor schemas, which then work offline and for everyone who clones it. */
const SCHEMA_FOLDER = '.schemas';

export interface Written {
  /** From the working folder. */
  path: string;
  action: 'created' | 'updated';
}

/** Files that are written together or not at all. Paths start at the project's folder. */
export class Draft {
  readonly #host: Host;
  readonly #dir: string;
  /** By absolute path. */
  #files = new Map<string, { text: string | Buffer; mayExist: boolean }>();

  constructor(host: Host, dir: string) {
    this.#host = host;
    this.#dir = dir;
  }

  /** The same draft, with paths that start at another folder. */
  within(folder: string): Draft {
    const view = new Draft(this.#host, join(this.#dir, folder));
    view.#files = this.#files;
    return view;
  }

  /** A file of `templates/`, with each `__key__` filled in. */
  template(name: string, values: Record<string, string> = {}): string {
    const text = readFileSync(join(this.#host.installDir, 'templates', name), 'utf8');
    return text.replace(/__([A-Za-z]+)__/g, (placeholder, key: string) => values[key] ?? placeholder);
  }

  /** The file as it will be, byte order mark included; undefined if there will be none. */
  read(path: string): string | undefined {
    const onDisk = join(this.#dir, path);
    return this.#files.get(onDisk)?.text.toString() ?? (existsSync(onDisk) ? readFileSync(onDisk, 'utf8') : undefined);
  }

  create(path: string, text: string | Buffer): void {
    this.#files.set(join(this.#dir, path), { text, mayExist: false });
  }

  update(path: string, text: string): void {
    const onDisk = join(this.#dir, path);
    if (text !== this.read(path))
      this.#files.set(onDisk, { text, mayExist: this.#files.get(onDisk)?.mayExist ?? true });
  }

  /** A YAML file that tells editors which schema it follows. */
  createYaml(path: string, text: string, schema: 'project' | 'group' | 'tests' = 'group'): void {
    const copy = this.#copySchema(schema);
    // No command writes a module, so its schema comes with the manifest's, and is refreshed with the others.
    if (schema === 'project' || this.read(`${SCHEMA_FOLDER}/module.json`) !== undefined) this.#copySchema('module');
    this.create(path, `# yaml-language-server: $schema=${posix.relative(posix.dirname(path), copy)}\n${text}`);
  }

  #copySchema(name: string): string {
    const copy = `${SCHEMA_FOLDER}/${name}.json`;
    this.update(copy, readFileSync(join(this.#host.installDir, 'schemas/editor', `${name}.json`), 'utf8'));
    return copy;
  }

  /** Adds `lines` to the end of a file, unless it has a line for which `has` holds. */
  ensureLines(path: string, lines: string[], has: (line: string) => boolean): void {
    const text = this.read(path) ?? '';
    if (text.split('\n').some((line) => has(line.trim()))) return;
    const end = text.includes('\r\n') ? '\r\n' : '\n';
    this.update(path, `${text}${text === '' || text.endsWith('\n') ? '' : end}${lines.join(end)}${end}`);
  }

  /** Writes everything, and takes it all back if that or `verify` fails. */
  async commit(verify: () => Promise<unknown>): Promise<Written[]> {
    const files = [...this.#files].map(([path, file]) => ({
      ...file,
      path,
      earlier: existsSync(path) ? readFileSync(path) : undefined,
    }));
    const shown = (path: string): string => relative(this.#host.cwd, path);
    const taken = files.filter(({ earlier, mayExist }) => earlier && !mayExist).map(({ path }) => shown(path));
    if (taken.length > 0)
      throw new UserError('file-exists', `Already there: ${taken.join(', ')}`, 'Nothing was written.');

    const undo: (() => void)[] = [];
    try {
      for (const { path, text, earlier } of files) {
        const folder = mkdirSync(dirname(path), { recursive: true });
        writeFileSync(path, text, { mode: typeof text === 'string' && text.startsWith('#!') ? 0o755 : 0o644 });
        undo.unshift(() => (earlier ? writeFileSync(path, earlier) : rmSync(folder ?? path, { recursive: true })));
      }
      await verify();
    } catch (error) {
      for (const step of undo) step();
      throw error;
    }
    const written = files.map(
      ({ path, earlier }): Written => ({ path: shown(path), action: earlier ? 'updated' : 'created' }),
    );
    return written.sort((a, b) => (a.path < b.path ? -1 : 1));
  }
}

/** Any text as a YAML value that reads back as itself. */
export function yamlText(text: string): string {
  return isPlainName(text.replace(/[ .]/g, '')) && text === text.trim() ? text : JSON.stringify(text);
}

export function isPlainName(name: string): boolean {
  return /^[A-Za-z][\w-]*$/.test(name) && !/^(true|false|null)$/i.test(name);
}
