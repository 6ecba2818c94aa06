import { changeQueue } from '../../services/queue/queue';
import { queueChangeView } from '../../views/queue/queue';
import { BaseCommand } from '../base';
import { messageFlag, selection } from '../flags';

export default class QueueRetryCommand extends BaseCommand {
  static override summary = 'Queue dead letters again, and try queued wakes now';
  static override examples = ['orgloop queue retry --actor engineering'];
  static override args = selection.args;
  static override flags = { ...selection.flags, all: selection.all, message: messageFlag };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(QueueRetryCommand);
    await this.show(await changeQueue(this.host, 'retry', { ...flags, ids: args.ids }), queueChangeView);
  }
}
