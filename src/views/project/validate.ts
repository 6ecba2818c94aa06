import { obtain } from '../../base/collections';
import type { Diagnostic } from '../../base/diagnostic';
import { counted, shorten } from '../../base/text';
import { type Address, KINDS, nameOf } from '../../graph/address';
import type { Validation } from '../../services/project/validate';
import { annotationLine, annotationOf } from '../layout/annotations';
import { type Block, notice, remark, spaced } from '../layout/blocks';
import { onlyIn } from '../layout/environments';
import { plainText } from '../layout/plain';
import type { Style, View } from '../layout/view';
import { boundsOf, loopBlocks, ringOf } from './cycles';
import { diagnosticCards, invalidNotice, placeOf, tally } from './diagnostics';

const GRAPH_WARNINGS = new Set(['dead-source', 'unreachable-actor', 'orphan-transform', 'event-type-mismatch']);

export const validateView: View<Validation> = {
  report(validation, style) {
    const { diagnostics, cycles, unset } = validation;
    const names = shorten(unset.map((each) => each.name + onlyIn(each)).join(', '), 300);
    return spaced([
      diagnosticCards(diagnostics, style),
      loopBlocks(cycles, style),
      unset.length > 0 ? [remark('warning', `Not set here, and needed to apply: ${names}. See "orgloop env".`)] : [],
      [verdict(validation, style)],
    ]);
  },
  json({ errors, diagnostics, files, environments, counts, cycles, unset }) {
    const results = new Map(files.map((file) => [file, [] as string[]]));
    for (const { severity, range, summary, environments } of diagnostics) {
      if (severity !== 'error' || !range) continue;
      const message = `${placeOf(range)}: ${summary}${onlyIn({ environments })}`;
      obtain(results, range.file, () => []).push(message);
    }
    return {
      valid: errors === 0,
      errors,
      warnings: diagnostics.length - errors,
      environments,
      results: [...results].map(([file, found]) => {
        const description = found.length > 0 ? counted(found.length, 'error') : 'valid';
        return { file, valid: found.length === 0, description, errors: found };
      }),
      graphWarnings: graphWarnings(diagnostics),
      envWarnings: unset.map(({ name, file, environments }) => ({ name, source: file, environments })),
      diagnostics,
      cycles,
      counts,
    };
  },
};

export const validateAnnotationsView: View<Validation> = {
  text(validation, style) {
    const { diagnostics, cycles, folder } = validation;
    return [
      ...diagnostics.map((diagnostic) => annotationLine(annotationOf(diagnostic), folder)),
      ...cycles.map((cycle) =>
        annotationLine({ level: 'notice', title: 'Loop', message: `${ringOf(cycle)}\n${boundsOf(cycle)}` }),
      ),
      plainText([verdict(validation, style)], style),
    ].join('\n');
  },
  json: validateView.json,
};

/** In OrgLoop 0.7.9's form. */
export function graphWarnings(diagnostics: readonly Diagnostic[]): { kind: string; id: string; message: string }[] {
  return diagnostics.flatMap(({ code, address, summary }) =>
    GRAPH_WARNINGS.has(code) ? { kind: code, id: nameOf(address as Address), message: summary } : [],
  );
}

function verdict({ errors, diagnostics, counts, environments }: Validation, style: Style): Block {
  if (errors > 0) return invalidNotice(diagnostics, style);
  const contents = KINDS.flatMap((kind) => (counts[kind] > 0 ? counted(counts[kind], kind) : [])).join(', ');
  const warnings = diagnostics.length > 0 ? `, with ${tally(diagnostics)}` : '';
  const valid = style.green(`The project is valid${environments ? ` in ${environments.join(', ')}` : ''}${warnings}:`);
  return notice('success', [`${valid} ${contents || 'it declares nothing yet'}.`]);
}
