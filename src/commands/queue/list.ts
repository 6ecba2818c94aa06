import * as Flags from '@oclif/core/flags';
import { QUEUE_STATES } from '../../graph/records';
import { listQueue } from '../../services/queue/queue';
import { queueView } from '../../views/queue/queue';
import { BaseCommand } from '../base';
import { countFlag, selection } from '../flags';

export default class QueueListCommand extends BaseCommand {
  static override summary =
    'List unfinished work: unapproved, queued and dead wakes, and pending, held and waiting events';
  static override examples = ['orgloop queue list', 'orgloop queue list --actor engineering --state dead'];
  static override args = selection.args;
  static override flags = {
    ...selection.flags,
    state: Flags.option({
      summary: 'Only what is in this state',
      options: QUEUE_STATES,
      multiple: true,
      multipleNonGreedy: true,
    })(),
    limit: countFlag({ summary: 'How many', default: 50 }),
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(QueueListCommand);
    const { state: states, ...rest } = flags;
    await this.show(await listQueue(this.host, { ...rest, states, ids: args.ids }), queueView);
  }
}
