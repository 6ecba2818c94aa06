import * as Flags from '@oclif/core/flags';
import { listRevisions } from '../services/apply/history';
import { historyView } from '../views/apply/history';
import { BaseCommand } from './base';

export default class HistoryCommand extends BaseCommand {
  static override summary = 'List the applied revisions, newest first';
  static override examples = ['orgloop history', 'orgloop history --limit 5 --json'];
  static override flags = {
    limit: Flags.integer({ summary: 'How many to list', default: 20, min: 1, helpValue: '<n>' }),
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(HistoryCommand);
    await this.show(await listRevisions(this.host, flags.limit), historyView);
  }
}
