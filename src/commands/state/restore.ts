import * as Args from '@oclif/core/args';
import * as Flags from '@oclif/core/flags';
import { UserError } from '../../base/errors';
import { describeContents, restoredView } from '../../views/daemon/state';
import { notice } from '../../views/layout/blocks';
import { BaseCommand } from '../base';
import { messageFlag } from '../flags';

export default class StateRestoreCommand extends BaseCommand {
  static override summary = 'Replace the store with a backup';
  static override description =
    'A daemon on SQLite carries on from the backup, and the database that it had is kept. On PostgreSQL, stop every node first.';
  static override examples = ['orgloop state restore orgloop-backup.db'];
  static override args = { file: Args.string({ description: 'What "orgloop state backup" wrote', required: true }) };
  static override flags = {
    'auto-approve': Flags.boolean({ summary: 'Restore without asking' }),
    message: messageFlag,
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(StateRestoreCommand);
    const { restoreState } = await import('../../services/state/state');
    const restored = await restoreState(this.host, args.file, async (contents) => {
      if (flags['auto-approve']) return;
      if (!process.stdin.isTTY || !process.stdout.isTTY || this.globals.json)
        throw new UserError(
          'needs-approval',
          'Nothing was restored, since there is no terminal to ask on',
          'Pass --auto-approve.',
        );
      await this.report([
        notice('warning', [
          `The backup holds ${describeContents(contents)}. All that has happened since is undone, but tokens and the audit trail stay as they are.`,
        ]),
      ]);
      if (!(await this.agrees('Restore it?'))) throw new UserError('declined', 'Nothing was restored');
    });
    await this.show(restored, restoredView);
  }
}
