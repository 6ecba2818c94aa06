import * as Flags from '@oclif/core/flags';
import { QUEUE_STATES } from '../../graph/records';
import { changeQueue } from '../../services/queue/queue';
import { queueChangeView } from '../../views/queue/queue';
import { BaseCommand } from '../base';
import { messageFlag, selection } from '../flags';

export default class QueueDiscardCommand extends BaseCommand {
  static override summary = 'Give up on unfinished work; the events stay on record';
  static override examples = ['orgloop queue discard --route review --state dead'];
  static override args = selection.args;
  static override flags = {
    ...selection.flags,
    all: selection.all,
    state: Flags.option({
      summary: 'Only what is in this state',
      options: QUEUE_STATES,
      multiple: true,
      multipleNonGreedy: true,
    })(),
    message: messageFlag,
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(QueueDiscardCommand);
    const { state: states, ...rest } = flags;
    await this.show(await changeQueue(this.host, 'discard', { ...rest, states, ids: args.ids }), queueChangeView);
  }
}
