import { inboxStatus } from '../../services/queue/inbox';
import { inboxStatusView } from '../../views/queue/inbox';
import { BaseCommand } from '../base';
import { inboxKeyFlag } from '../flags';

export default class InboxStatusCommand extends BaseCommand {
  static override summary = 'Count the events that wait in inboxes';
  static override examples = ['orgloop inbox status --key pr:7'];
  static override flags = { key: inboxKeyFlag({ summary: 'Only this inbox' }) };

  async run(): Promise<void> {
    const { flags } = await this.parse(InboxStatusCommand);
    await this.show(await inboxStatus(this.host, flags.key), inboxStatusView);
  }
}
