import * as Args from '@oclif/core/args';
import { resendEvent } from '../../services/events/events';
import { emittedView } from '../../views/events/events';
import { BaseCommand } from '../base';
import { messageFlag } from '../flags';

export default class EventsResendCommand extends BaseCommand {
  static override summary = 'Send a copy of a stored event through the routes as they are now';
  static override description =
    'The copy is a new event, so a dedup may drop it as a repeat. To send a dead letter again, use "orgloop queue retry".';
  static override examples = ['orgloop events resend evt_3f2a9c01d4000007'];
  static override args = { id: Args.string({ description: "The event's id", required: true }) };
  static override flags = { message: messageFlag };

  async run(): Promise<void> {
    const { args } = await this.parse(EventsResendCommand);
    await this.show(await resendEvent(this.host, args.id), emittedView);
  }
}
