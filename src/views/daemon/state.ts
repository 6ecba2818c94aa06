import { counted } from '../../base/text';
import type { BackedUp, Migrated, Restored } from '../../services/state/state';
import type { Contents } from '../../store/backups';
import { type Block, notice } from '../layout/blocks';
import type { View } from '../layout/view';
import { unbroken } from '../layout/wrap';

export function describeContents({ serial, events, unfinished }: Contents): string {
  return `revision ${serial}, ${counted(events, 'event')} and ${counted(unfinished, 'unfinished item')}`;
}

const done = (...lines: (string | false | undefined)[]): Block[] => [
  notice(
    'success',
    lines.flatMap((line) => line || []),
  ),
];

export const backedUpView: View<BackedUp> = {
  report: (result, style) =>
    done(
      `Saved ${describeContents(result)} to ${unbroken(result.file, style)}.`,
      result.literals > 0 &&
        style.yellow(
          'Secrets written in the YAML are encrypted in it. Keep literals.key, from the state folder, apart from it.',
        ),
    ),
};

export const restoredView: View<Restored> = {
  report: (result, style) =>
    done(
      `Restored ${describeContents(result)}.`,
      result.resumed ? 'The daemon is running it.' : '"orgloop start --resume" runs it.',
      result.replaced && style.dim(`The database that it replaced is kept as ${unbroken(result.replaced, style)}`),
      result.uncheckedTokens &&
        style.yellow(
          'Its tokens work again, since nothing here tells which were revoked after it was made. See "orgloop token list".',
        ),
      result.lacksKey &&
        style.yellow(
          'It has secrets that were written in the YAML. Put literals.key back in the state folder, or apply from a checkout.',
        ),
    ),
};

export const migratedView: View<Migrated> = {
  report: (result, style) =>
    done(
      `Moved ${describeContents(result)} to ${result.to}.`,
      'Set ORGLOOP_STORE to its URL on each node, and run "orgloop start --resume".',
      result.literals > 0 &&
        style.yellow("Secrets are written in the YAML, so each node needs a copy of this state folder's literals.key."),
    ),
};
