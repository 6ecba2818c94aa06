import { writeSync } from 'node:fs';
import type { Cancel } from '../base/clock';
import { oneLine } from '../base/text';
import { timestampOf } from '../engine/envelope';
import type { Runtime } from './runtime';

const SIGNS = ['uncaughtException', 'unhandledRejection'] as const;

/**
 * Ends the process at once on an error that nothing caught. Some part has then stopped halfway, and an orderly stop
 * might wait for it for ever; all that was acknowledged is on disk. Node's own report would print the error's
 * properties and causes, which may hold a URL or a header with a secret.
 */
export function exitOnCrash({ secrets, clock }: Runtime): Cancel {
  const crash = (error: unknown): void => {
    try {
      const [what, stack] = error instanceof Error ? [`${error.name}: ${error.message}`, error.stack] : [String(error)];
      const frames = secrets.redact(stack ?? '').match(/^ {4}at .*/gm) ?? [];
      const lines = [
        `${timestampOf(clock.now())} The daemon ends on an unexpected error: ${oneLine(secrets.redact(what), 2000)}`,
        ...frames.map((frame) => `    ${oneLine(frame)}`),
        'No acknowledged event is lost. Unless a supervisor does, run "orgloop start --resume". Please report this.',
      ];
      writeSync(process.stderr.fd, `${lines.join('\n')}\n`);
    } finally {
      process.exit(1);
    }
  };
  for (const sign of SIGNS) process.on(sign, crash);
  return () => {
    for (const sign of SIGNS) process.off(sign, crash);
  };
}
