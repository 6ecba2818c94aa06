import { UserError } from '../../base/errors';
import type { Problem } from '../schema';

/** For a plugin's `check`: runs a step that it will later rely on, and turns its complaint into a problem at `path`. */
export async function problemsFrom(path: Problem['path'], step: () => unknown): Promise<Problem[]> {
  try {
    await step();
    return [];
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return [{ path, code: error.code, message: error.message, help: error.help }];
  }
}

/** For a key that OrgLoop 0.7.9 let stand, and that therefore cannot be an error. */
export function idleKey(key: string, why: string, help = 'Remove it.'): Problem {
  return {
    path: [key],
    onKey: true,
    severity: 'warning',
    code: 'no-effect',
    message: `"${key}" has no effect: ${why}`,
    help,
  };
}
