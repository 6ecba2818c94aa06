import { InvalidProject } from '../base/diagnostic';
import { messageOf, UserError } from '../base/errors';
import { visible } from '../base/text';
import { diagnosticsText, tally } from './diagnostics';
import type { View } from './view';

/** Whatever ended a command. */
export const failureView: View<unknown> = {
  text(error, style) {
    if (error instanceof InvalidProject) {
      return `${diagnosticsText(error.diagnostics, style)}\n\nThe project is not valid: ${tally(error.diagnostics)}.`;
    }
    const headline = `${style.red(style.bold('Error:'))} ${visible(messageOf(error))}`;
    if (error instanceof UserError) return error.help ? `${headline}\n${visible(error.help)}` : headline;
    // A system error, such as a file that cannot be read, explains itself.
    if (!(error instanceof Error) || 'syscall' in error) return headline;
    return `${headline}\n${style.dim(visible(error.stack ?? ''))}\nThis is a bug in orgloop. Please report it.`;
  },
  json: (error) => ({
    error: messageOf(error),
    code: error instanceof UserError ? error.code : 'internal',
    help: error instanceof UserError ? error.help : undefined,
    faults: error instanceof UserError ? error.faults : undefined,
    ...(error instanceof InvalidProject && { code: 'invalid-project', diagnostics: error.diagnostics }),
  }),
};
