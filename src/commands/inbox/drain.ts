import * as Flags from '@oclif/core/flags';
import { drainInbox } from '../../services/queue/inbox';
import { drainedView } from '../../views/queue/inbox';
import { BaseCommand, jsonText } from '../base';
import { countFlag, inboxKeyFlag, messageFlag } from '../flags';

export default class InboxDrainCommand extends BaseCommand {
  static override summary = 'Take the events that wait in an inbox';
  static override description = 'They leave the inbox only once they have been printed.';
  static override examples = ['orgloop inbox drain --key pr:7 --format json'];
  static override flags = {
    key: inboxKeyFlag({ summary: "The inbox's session key", required: true }),
    limit: countFlag({ summary: "How many events at most (default: the route's inbox_max_batch, else 100)" }),
    format: Flags.option({ summary: 'How to print them', options: ['json', 'text'] as const, default: 'json' })(),
    message: messageFlag,
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(InboxDrainCommand);
    const asJson = this.globals.json || flags.format === 'json';
    await drainInbox(this.host, flags, (page) =>
      this.stream(asJson ? jsonText(page) : drainedView.text(page, this.style)),
    );
  }
}
