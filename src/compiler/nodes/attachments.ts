import { digest } from '../../base/digest';
import { UserError } from '../../base/errors';
import { LIMITS } from '../../base/limits';
import type { FileRef } from '../../graph/specs';
import { type FileInfo, findPath, type Home, type ProjectFiles, readText, withLineFeeds } from '../files/files';

type Use = 'prompt' | 'script';

/** Reads prompts, scripts and programs into the graph, each once however many nodes name it. */
export class Attachments {
  readonly texts: Record<string, string> = {};
  readonly #files: ProjectFiles;
  readonly #known = new Map<string, FileRef>();
  #last: { use: Use; home: Home; declaring: string; written: string; file: FileRef } | undefined;

  constructor(files: ProjectFiles) {
    this.#files = files;
  }

  attach(use: Use, home: Home, declaring: string, written: string): FileRef {
    // Neighbours mostly name the same file, and comparing is cheaper than building a key.
    const last = this.#last;
    if (last?.written === written && last.declaring === declaring && last.use === use && last.home === home)
      return last.file;
    const key = `${use}\0${home.root}\0${declaring.slice(0, declaring.lastIndexOf('/') + 1)}\0${written}`;
    let known = this.#known.get(key);
    if (!known) {
      const file = findPath(this.#files, home, declaring, written);
      if (file.path.includes('${')) throw new UserError('variable-not-allowed', 'A path cannot hold "${"');
      const read = readText(this.#files, file, LIMITS.attachedFileBytes);
      if (use === 'script') this.#checkScript(file, read);
      known = this.keep(file, use === 'script' ? read : withLineFeeds(read));
      this.#known.set(key, known);
    }
    this.#last = { use, home, declaring, written, file: known };
    return known;
  }

  keep({ path }: FileInfo, text: string): FileRef {
    const file = { path, digest: digest(text) };
    this.texts[file.digest] = text;
    return file;
  }

  /** The system's own errors for these are "not found" and "permission denied", at the first event. */
  checkStartable(file: FileInfo, text: string): void {
    if (Buffer.byteLength(text) < file.size)
      refuse(file, 'starts with a byte order mark', 'Save it as UTF-8 without a BOM.');
    if (/^#![^\n]*\r/.test(text)) {
      refuse(file, 'has Windows line ends (CRLF), so its interpreter would not be found', 'Save it with LF line ends.');
    }
    if (!file.executable && !this.#files.historic) refuse(file, 'is not executable', `Run "chmod +x ${file.path}".`);
  }

  #checkScript(file: FileInfo, text: string): void {
    if (!text.startsWith('#!')) {
      refuse(file, 'does not start with "#!"', 'Name its interpreter on the first line, as in #!/usr/bin/env python3.');
    }
    this.checkStartable(file, text);
  }
}

function refuse(file: FileInfo, what: string, help: string): never {
  throw new UserError('bad-script', `${file.path} ${what}`, help);
}
