import { listEvents } from '../../services/events/events';
import { eventListView } from '../../views/events/events';
import { BaseCommand } from '../base';
import { countFlag, durationFlag, nameFlag } from '../flags';

export default class EventsListCommand extends BaseCommand {
  static override summary = 'List stored events, newest first';
  static override examples = ['orgloop events list --source github --since 1h'];
  static override flags = {
    source: nameFlag({ summary: 'Only from this source' }),
    route: nameFlag({ summary: 'Only those that this route matched' }),
    actor: nameFlag({ summary: 'Only those bound for this actor' }),
    since: durationFlag({ summary: 'Only from this long ago or later' }),
    limit: countFlag({ summary: 'How many', default: 20 }),
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(EventsListCommand);
    const { since: sinceMs, ...filters } = flags;
    await this.show(await listEvents(this.host, { ...filters, sinceMs }), eventListView);
  }
}
