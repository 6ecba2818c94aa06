import { type Found, type InEnvironments, mergeFound } from './environments';

/** A place in a project file. Lines and columns count from 1; `file` is relative to the project. */
export interface SourceRange {
  file: string;
  line: number;
  column: number;
  /** How many characters of that line to underline. */
  length: number;
  /** The lines around it, so that a view can draw a frame without reading files. Literal secrets are masked. */
  frame: { line: number; text: string }[];
}

/** A mistake in a project, as a value, so that one run can report them all. */
export interface Diagnostic extends InEnvironments {
  severity: 'error' | 'warning';
  code: string;
  summary: string;
  help?: string;
  range?: SourceRange;
  /** The node that it concerns. */
  address?: string;
  /** An event that shows it, in the form that a route test takes. */
  example?: unknown;
  /** Other places that explain it: the first of two duplicates, or a module's call site. */
  related?: { note: string; range: SourceRange }[];
}

/** A mistake that several environments share is kept once. Errors come first. */
export function mergeDiagnostics(found: readonly Found<readonly Diagnostic[]>[]): Diagnostic[] {
  const keyOf = ({ code, summary, address, range }: Diagnostic): string =>
    JSON.stringify([code, summary, address, range?.file, range?.line, range?.column]);
  const merged = mergeFound(found, (diagnostics) => diagnostics, keyOf);
  return merged.sort((a, b) => Number(b.severity === 'error') - Number(a.severity === 'error'));
}

/** Thrown by a command that cannot go on with a project that does not compile. */
export class InvalidProject extends Error {
  override readonly name = 'InvalidProject';
  readonly diagnostics: readonly Diagnostic[];

  constructor(diagnostics: readonly Diagnostic[]) {
    super('The project has errors');
    this.diagnostics = diagnostics;
  }
}
