import type { Diagnostic, SourceRange } from '../../base/diagnostic';
import { counted, oneLine, visible } from '../../base/text';
import { type Block, card, notice, spaced } from '../layout/blocks';
import { onlyIn } from '../layout/environments';
import { widthOf } from '../layout/table';
import type { Style } from '../layout/view';

export function placeOf({ file, line, column }: Pick<SourceRange, 'file' | 'line' | 'column'>): string {
  return `${oneLine(file, 1000)}:${line}:${column}`;
}

/** `2 errors, 1 warning`; empty if there is neither. */
export function tally(diagnostics: readonly Diagnostic[]): string {
  return ['error', 'warning']
    .map((severity) => [severity, diagnostics.filter((each) => each.severity === severity).length] as const)
    .flatMap(([severity, count]) => (count > 0 ? counted(count, severity) : []))
    .join(', ');
}

/** Each with its place, a code frame and a way out, and a blank line between them. */
export function diagnosticCards(diagnostics: readonly Diagnostic[], style: Style): Block[] {
  return spaced(diagnostics.map((each) => [card(each.severity, diagnosticLines(each, style))]));
}

export function invalidNotice(diagnostics: readonly Diagnostic[], style: Style): Block {
  return notice('error', [style.red(`The project is not valid: ${tally(diagnostics)}.`)]);
}

function diagnosticLines(diagnostic: Diagnostic, style: Style): string[] {
  const { severity, summary, range, related = [], help } = diagnostic;
  const paint = severity === 'error' ? style.red : style.yellow;
  const lines = [
    `${paint(style.bold(severity === 'error' ? 'Error:' : 'Warning:'))} ${style.bold(oneLine(summary, 500))}${onlyIn(diagnostic)}`,
  ];
  if (range) lines.push(`  ${style.cyan(placeOf(range))}`, ...frameLines(range, paint, style));
  for (const { note, range: other } of related) {
    const own = { ...other, frame: other.frame.filter(({ line }) => line === other.line) };
    lines.push(`  ${oneLine(note)}: ${style.cyan(placeOf(other))}`, ...frameLines(own, style.dim, style));
  }
  if (help) lines.push(`  ${oneLine(help, 2000)}`);
  return lines;
}

function frameLines({ frame, line, column, length }: SourceRange, paint: Style['red'], style: Style): string[] {
  if (frame.every(({ text }) => text === '')) return [];
  const gutter = String(frame.at(-1)?.line).length;
  const shown = (text: string): string => visible(text).replaceAll('\t', '→').replaceAll('\u00a0', '·');
  return frame.flatMap(({ line: number, text }) => {
    const row = `  ${style.dim(`${String(number).padStart(gutter)} |`)} ${shown(text)}`.trimEnd();
    if (number !== line || column > text.length + 1) return [row];
    const before = widthOf(shown(text.slice(0, column - 1)));
    const marks = '^'.repeat(Math.max(1, widthOf(shown(text.slice(column - 1, column - 1 + length)))));
    return [row, `  ${style.dim(`${' '.repeat(gutter)} |`)} ${' '.repeat(before)}${paint(marks)}`];
  });
}
