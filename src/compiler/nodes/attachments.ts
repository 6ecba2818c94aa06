import { obtain } from '../../base/collections';
import { digest } from '../../base/digest';
import { UserError } from '../../base/errors';
import { LIMITS } from '../../base/limits';
import { formatSize } from '../../base/units';
import { FRONT_MATTER } from '../../graph/front-matter';
import type { FileRef } from '../../graph/specs';
import { type FileInfo, findPath, type Home, type ProjectFiles, readText, withLineFeeds } from '../files/files';
import type { Scope } from '../modules/expand';
import { usesInputs } from '../modules/inputs';

/** Reads prompts, scripts and programs into the graph, each once however many nodes name it. */
export class Attachments {
  readonly texts: Record<string, string> = {};
  readonly #files: ProjectFiles;
  readonly #read = new Map<string, { file: FileInfo; text: string }>();
  readonly #prompts = new Map<string, FileRef>();
  #last: { scope: Scope; declaring: string; written: string | string[]; prompt: FileRef } | undefined;

  constructor(files: ProjectFiles) {
    this.#files = files;
  }

  script(home: Home, declaring: string, written: string): FileRef {
    const { file, text } = this.#readFile(home, declaring, written);
    this.#checkScript(file, text);
    return this.keep(file, text);
  }

  /** The files joined into one text, with the scope's inputs filled in. */
  prompt(scope: Scope, declaring: string, written: string | string[]): FileRef {
    // Neighbours mostly name the same file, and comparing is cheaper than building a key.
    const last = this.#last;
    if (last?.written === written && last.declaring === declaring && last.scope === scope) return last.prompt;
    const parts = [written].flat().map((each) => this.#readFile(scope.home, declaring, each));
    const [path = '', ...more] = parts.map(({ file }) => file.path);
    const inputs = parts.some(({ text }) => usesInputs(text)) ? scope.inputs : undefined;
    const prompt = obtain(this.#prompts, JSON.stringify([inputs && scope.prefix, path, more]), () => {
      const joined = joinPrompts(parts.map(({ text }) => withLineFeeds(text)));
      const text = inputs ? inputs.declared.fillPrompt(joined, inputs.values) : joined;
      if (Buffer.byteLength(text) > LIMITS.attachedFileBytes) {
        throw new UserError(
          'too-large',
          `This prompt is longer than the limit of ${formatSize(LIMITS.attachedFileBytes)}`,
        );
      }
      return { ...this.keep({ path }, text), ...(more.length > 0 && { more }) };
    });
    this.#last = { scope, declaring, written, prompt };
    return prompt;
  }

  #readFile(home: Home, declaring: string, written: string): { file: FileInfo; text: string } {
    const key = `${home.root}\0${declaring.slice(0, declaring.lastIndexOf('/') + 1)}\0${written}`;
    return obtain(this.#read, key, () => {
      const file = findPath(this.#files, home, declaring, written);
      if (file.path.includes('${')) throw new UserError('variable-not-allowed', 'A path cannot hold "${"');
      return { file, text: readText(this.#files, file, LIMITS.attachedFileBytes) };
    });
  }

  keep({ path }: Pick<FileInfo, 'path'>, text: string): FileRef {
    const file = { path, digest: digest(text) };
    this.texts[file.digest] = text;
    return file;
  }

  /**
   * Refuses a script that cannot be started. The system would only say "not found" or "permission denied", and not
   * until the first event.
   */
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

/** A blank line stands between them. Only the first keeps its front matter, since the others' would be sent as text. */
function joinPrompts([first = '', ...others]: string[]): string {
  return others.reduce((joined, text) => `${joined.trimEnd()}\n\n${text.replace(FRONT_MATTER, '')}`, first);
}

function refuse(file: FileInfo, what: string, help: string): never {
  throw new UserError('bad-script', `${file.path} ${what}`, help);
}
