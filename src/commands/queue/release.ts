import { changeQueue } from '../../services/queue/queue';
import { queueChangeView } from '../../views/queue/queue';
import { BaseCommand } from '../base';
import { messageFlag, selection } from '../flags';

export default class QueueReleaseCommand extends BaseCommand {
  static override summary = 'Lift the hold on events, and send them through their route as it is now';
  static override examples = ['orgloop queue release --route review'];
  static override args = selection.args;
  static override flags = { ...selection.flags, all: selection.all, message: messageFlag };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(QueueReleaseCommand);
    await this.show(await changeQueue(this.host, 'release', { ...flags, ids: args.ids }), queueChangeView);
  }
}
