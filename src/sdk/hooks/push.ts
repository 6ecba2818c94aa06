// The config checks of a source that takes requests (`schemas/push.json`). What runs in the daemon is in `sender.ts`.
import type { VariableHelp } from '../plugin';
import type { Problem } from '../schema';
import type { Intake } from '../source';

const NOT_NEEDED = {
  buffer_dir: 'every event is stored in the database before it is acknowledged',
  max_buffer_size: 'events are stored in the database, and kept for defaults.event_retention',
  path: 'a source always listens at /webhook/<its id>',
};

export const SIGNING_SECRET: VariableHelp = {
  description: 'The secret that the sender signs its requests with. To make one: openssl rand -hex 32',
};

export function pushIntake({ secret }: { secret?: unknown }): Intake {
  return { push: secret === undefined ? 'unsigned' : 'signed' };
}

interface SigningKeys {
  preset?: string;
  secret?: unknown;
  signature?: unknown;
}

/** Without a secret nothing is checked, though these keys would make it look so. */
export function checkSigning({ preset, secret, signature }: SigningKeys): Problem[] {
  const key = signature ? 'signature' : preset === 'bearer' || preset === 'basic' ? 'preset' : undefined;
  if (secret !== undefined || key === undefined) return [];
  const message = `Without "secret" this checks nothing, and every request would get in`;
  return [{ path: [key], onKey: true, code: 'missing-secret', message, help: 'Add "secret" beside it.' }];
}

/** Warns of the keys that OrgLoop 0.7.9's push sources took. */
export function checkPushKeys(config: object): Problem[] {
  return Object.entries(NOT_NEEDED)
    .filter(([key]) => key in config)
    .map(([key, why]) => ({
      path: [key],
      severity: 'warning',
      message: `"${key}" is not needed: ${why}`,
      help: 'Remove it.',
    }));
}
