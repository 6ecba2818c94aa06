import type { Diagnostic, SourceRange } from '../base/diagnostic';
import { UserError } from '../base/errors';
import { counted } from '../base/text';
import type { Steps } from '../sdk/config/shape';
import type { Problem } from '../sdk/schema';
import { Frames } from './yaml/frames';
import { LARGEST_TREE, Outline } from './yaml/outline';
import { type Span, Tree } from './yaml/tree';

/** Where a value was written, as a path into a document. It becomes a line and column only if it is reported. */
export interface Site {
  file: string;
  document: number;
  path: Steps;
  /** Instead of the path, in a file that does not parse. */
  span?: Span;
  /** The call of the module that this is in, and the name of that instance. */
  call?: { site: Site; instance: string };
  address?: string;
}

/** A problem at a site. Its path, if it has one, goes on from the site's. */
export interface Finding extends Omit<Problem, 'path'> {
  path?: Steps;
  related?: { note: string; site: Site };
}

export function within(site: Site, ...steps: Steps): Site {
  return { ...site, path: [...site.path, ...steps] };
}

/** Collects the findings of one compilation, and keeps the texts that they point into. */
export class Report {
  /** Secrets written in the YAML, which nothing that is shown may hold. */
  readonly secrets = new Set<string>();
  /** The texts of the files that did not parse. */
  readonly broken = new Map<string, string>();
  /** Counts repeats too, so that a change in it tells that a step failed. */
  errors = 0;
  readonly #findings = new Map<string, { site: Site; finding: Finding; instances: Set<string | undefined> }>();
  readonly #faulty = new Set<string>();
  readonly #texts = new Map<string, string>();
  readonly #trees = new Map<string, Tree | Outline>();
  readonly #frames = new Map<string, Frames>();

  get files(): string[] {
    return [...this.#texts.keys()];
  }

  textOf(file: string): string {
    return this.#texts.get(file) ?? '';
  }

  hasFindingsIn(file: string): boolean {
    return this.#faulty.has(file);
  }

  remember(file: string, text: string): void {
    this.#texts.set(file, text);
  }

  /** The same mistake in several instances of a module is kept once. */
  add(site: Site, finding: Finding): void {
    if (finding.severity !== 'warning') this.errors++;
    this.#faulty.add(site.file);
    const at = within(site, ...(finding.path ?? []));
    const key = JSON.stringify([at.file, at.document, at.path, at.span, finding.message]);
    const known = this.#findings.get(key) ?? { site: at, finding, instances: new Set() };
    known.instances.add(site.call?.instance);
    this.#findings.set(key, known);
  }

  addAll(site: Site, findings: readonly Finding[]): void {
    for (const finding of findings) this.add(site, finding);
  }

  warn(site: Site, finding: Finding): void {
    this.add(site, { ...finding, severity: 'warning' });
  }

  /** Runs `step`, and reports a `UserError` from it at `path`. */
  attempt<T>(site: Site, path: Steps, step: () => T): T | undefined {
    try {
      return step();
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.add(site, { path, code: error.code, message: error.message, help: error.help });
      return undefined;
    }
  }

  /** For a file that parses. */
  tree(file: string): Tree | Outline {
    const text = this.#texts.get(file) ?? '';
    const tree = this.#trees.get(file) ?? (text.length > LARGEST_TREE ? new Outline(text) : new Tree(text));
    this.#trees.set(file, tree);
    return tree;
  }

  /** Whether the scalar at a site was written without quotes. */
  isPlain({ file, document, path }: Site): boolean {
    const tree = this.tree(file);
    return !`"'`.includes(tree.text.charAt(tree.find(document, path, false)[0]));
  }

  /** Call this only once compiling is over, when all secrets are known. */
  range({ file, document, path, span }: Site, onKey = false): SourceRange {
    const content = this.broken.has(file) ? (this.#texts.get(file) ?? '') : this.tree(file);
    const frames =
      this.#frames.get(file) ?? new Frames(file, content instanceof Outline ? content.text : content, this.secrets);
    this.#frames.set(file, frames);
    return frames.cut(span ?? (typeof content === 'string' ? [0, 0] : content.find(document, path, onKey)));
  }

  /** Errors first, each group in the order of the files. */
  diagnostics(): Diagnostic[] {
    const secrets = [...this.secrets].filter((secret) => secret.length >= 6);
    const conceal = (text: string): string => secrets.reduce((rest, secret) => rest.replaceAll(secret, '***'), text);
    const all = [...this.#findings.values()].map(({ site, finding, instances }) => {
      const related = finding.related ? [{ note: finding.related.note, range: this.range(finding.related.site) }] : [];
      for (let call = site.call; call; call = call.site.call) {
        const others = call === site.call && instances.size > 1 ? ` and ${counted(instances.size - 1, 'other')}` : '';
        related.push({
          note: `In the module instance ${call.instance}${others}, called here`,
          range: this.range(call.site),
        });
      }
      return {
        severity: finding.severity ?? 'error',
        code: finding.code ?? 'bad-value',
        summary: conceal(finding.message),
        ...(finding.help && { help: conceal(finding.help) }),
        range: this.range(site, finding.onKey),
        ...(site.address && { address: site.address }),
        ...(related.length > 0 && { related }),
      };
    });
    const order = (a: string, b: string): number => Number(a > b) - Number(a < b);
    return all.sort(
      (a, b) =>
        order(a.severity, b.severity) ||
        order(a.range.file, b.range.file) ||
        a.range.line - b.range.line ||
        a.range.column - b.range.column,
    );
  }
}
