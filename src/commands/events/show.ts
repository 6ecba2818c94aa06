import * as Args from '@oclif/core/args';
import { showEvent } from '../../services/events/events';
import { eventView } from '../../views/events/events';
import { BaseCommand } from '../base';

export default class EventsShowCommand extends BaseCommand {
  static override summary = 'Print a stored event, with its payload';
  static override examples = ['orgloop events show evt_3f2a9c01d4000007'];
  static override args = { id: Args.string({ description: "The event's id", required: true }) };

  async run(): Promise<void> {
    const { args } = await this.parse(EventsShowCommand);
    await this.show(await showEvent(this.host, args.id), eventView);
  }
}
