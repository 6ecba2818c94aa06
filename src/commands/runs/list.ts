import * as Flags from '@oclif/core/flags';
import { listRuns } from '../../services/runs/runs';
import { runListView } from '../../views/runs/list';
import { BaseCommand } from '../base';
import { countFlag, durationFlag, nameFlag } from '../flags';

export default class RunsListCommand extends BaseCommand {
  static override summary = 'List the runs of agents and programs, newest first, with what each cost';
  static override description = 'It reads the database, so it also works while the daemon is stopped.';
  static override examples = ['orgloop runs list', 'orgloop runs list --actor engineer --since 1d'];
  static override flags = {
    actor: nameFlag({ summary: "Only this actor's" }),
    route: nameFlag({ summary: 'Only those that this route started' }),
    running: Flags.boolean({ summary: 'Only those that have not ended' }),
    since: durationFlag({ summary: 'Only those that began this long ago or later' }),
    limit: countFlag({ summary: 'How many', default: 20 }),
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(RunsListCommand);
    const { since: sinceMs, ...filters } = flags;
    await this.show(await listRuns(this.host, { ...filters, sinceMs }), runListView);
  }
}
