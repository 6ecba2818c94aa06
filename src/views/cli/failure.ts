import { InvalidProject } from '../../base/diagnostic';
import { messageOf, UserError } from '../../base/errors';
import { visible } from '../../base/text';
import { labelled } from '../layout/blocks';
import type { ReportView, Style } from '../layout/view';
import { diagnosticCards, invalidNotice } from '../project/diagnostics';

/** Whatever ended a command. */
export const failureView: ReportView<unknown> = {
  report: (error, style) =>
    error instanceof InvalidProject
      ? [...diagnosticCards(error.diagnostics, style), '', invalidNotice(error.diagnostics, style)]
      : labelled('error', 'Error', [[style.bold(visible(messageOf(error))), ...wayOut(error, style)].join('\n')]),
  json: (error) => ({
    error: messageOf(error),
    code: error instanceof UserError ? error.code : 'internal',
    help: error instanceof UserError ? error.help : undefined,
    faults: error instanceof UserError ? error.faults : undefined,
    ...(error instanceof InvalidProject && { code: 'invalid-project', diagnostics: error.diagnostics }),
  }),
};

function wayOut(error: unknown, style: Style): string[] {
  if (error instanceof UserError) return error.help ? [visible(error.help)] : [];
  // A system error, such as a file that cannot be read, explains itself.
  if (!(error instanceof Error) || 'syscall' in error) return [];
  return [style.dim(visible(error.stack ?? '')), 'This is a bug in orgloop. Please report it.'];
}
