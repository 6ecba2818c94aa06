// GitHub Actions' workflow commands, which show a message beside a line of a pull request.

import { posix } from 'node:path';
import type { Diagnostic } from '../../base/diagnostic';
import { visible } from '../../base/text';
import { onlyIn } from './environments';

export interface Annotation {
  level: 'error' | 'warning' | 'notice';
  message: string;
  title?: string;
  /** `file` starts at the project. */
  place?: { file: string; line: number; column: number };
}

const escaped = (text: string, special: RegExp): string => visible(text).replace(special, encodeURIComponent);

/** One line, whatever the texts hold. `folder` is the project's, from the root of the checkout. */
export function annotationLine({ level, message, title, place }: Annotation, folder = '.'): string {
  const properties = Object.entries({
    ...(place && { file: posix.join(folder, place.file), line: place.line, col: place.column }),
    ...(title && { title }),
  }).map(([key, value]) => `${key}=${escaped(String(value), /[%\n:,]/g)}`);
  return `::${level}${properties.length > 0 ? ' ' : ''}${properties.join(',')}::${escaped(message, /[%\n]/g)}`;
}

export function annotationOf(diagnostic: Diagnostic): Annotation {
  const { severity, code, summary, help, range, related = [] } = diagnostic;
  const notes = related.map(({ note, range: { file, line } }) => `${note}: ${file}:${line}`);
  return {
    level: severity,
    title: code,
    place: range,
    message: [summary + onlyIn(diagnostic), ...notes, help ?? []].flat().join('\n'),
  };
}
