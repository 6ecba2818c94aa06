import * as Args from '@oclif/core/args';
import * as Flags from '@oclif/core/flags';
import { backedUpView } from '../../views/daemon/state';
import { BaseCommand } from '../base';

export default class StateBackupCommand extends BaseCommand {
  static override summary = 'Save the whole store to one file, while the daemon runs or not';
  static override examples = ['orgloop state backup orgloop-backup.db'];
  static override args = { file: Args.string({ description: 'The file to write', required: true }) };
  static override flags = { force: Flags.boolean({ summary: 'Replace the file if it exists', default: false }) };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(StateBackupCommand);
    const { backUpState } = await import('../../services/state/state');
    await this.show(await backUpState(this.host, args.file, flags.force), backedUpView);
  }
}
