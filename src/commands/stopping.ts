import * as Flags from '@oclif/core/flags';
import type { StopOptions } from '../services/daemon/stop';
import type { StopProgress } from '../services/daemon/stop-progress';
import { ONE_MORE_INTERRUPT, stopProgressText } from '../views/daemon/stop';
import { BaseCommand } from './base';

export const stopFlags = {
  now: Flags.boolean({ summary: 'End the runs that are under way; they start again with the daemon' }),
  force: Flags.boolean({ summary: 'Kill it at once; unfinished deliveries are sent again at the next start' }),
};

/** A command that waits for a daemon's runs to end. */
export abstract class StoppingCommand extends BaseCommand {
  /** Progress goes to standard error, so that the result stands alone on standard output. */
  protected readonly showProgress = (progress: StopProgress): void => {
    if (!this.globals.quiet) process.stderr.write(`${stopProgressText(progress, this.style)}\n`);
  };

  /** The second Ctrl-C ends the runs. A third finds no handler, and so ends this command. */
  protected stopOptions({ now, force }: Pick<StopOptions, 'now' | 'force'>): StopOptions {
    const interrupted = new AbortController();
    const onProgress = (progress: StopProgress): void => {
      if (progress.isFirst) {
        process.once('SIGINT', () => {
          process.stderr.write(`\n${ONE_MORE_INTERRUPT}\n`);
          process.once('SIGINT', () => interrupted.abort());
        });
      }
      this.showProgress(progress);
    };
    return { now, force, interrupted: interrupted.signal, onProgress };
  }
}
