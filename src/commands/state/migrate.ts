import * as Flags from '@oclif/core/flags';
import { migratedView } from '../../views/daemon/state';
import { BaseCommand } from '../base';
import { messageFlag } from '../flags';

export default class StateMigrateCommand extends BaseCommand {
  static override summary = 'Move the store from SQLite to PostgreSQL';
  static override description = 'History, cursors, dedup memory and queued work all move. Stop the daemon first.';
  static override examples = ['orgloop state migrate --to postgres://orgloop@db.example.com/orgloop'];
  static override flags = {
    to: Flags.string({ summary: 'An empty database; default: ORGLOOP_STORE', helpValue: '<url>' }),
    message: messageFlag,
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(StateMigrateCommand);
    const { migrateState } = await import('../../services/state/state');
    await this.show(await migrateState(this.host, flags.to), migratedView);
  }
}
