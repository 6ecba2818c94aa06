import * as Args from '@oclif/core/args';
import * as Flags from '@oclif/core/flags';
import { EVENT_TYPES } from '../graph/event';
import { emitEvent } from '../services/events/emit';
import { readInput } from '../services/events/input';
import { emittedView } from '../views/events/events';
import { BaseCommand } from './base';
import { messageFlag } from './flags';

export default class EmitCommand extends BaseCommand {
  static override summary = 'Put an event into a source of the running daemon';
  static override description =
    'The JSON is the payload, unless it has "payload" beside "provenance" or an event type: then it is the whole event. The event is routed like any other, and really wakes actors.';
  static override examples = [
    'orgloop emit inbound payload.json',
    'echo \'{"n": 1}\' | orgloop emit inbound --kind deploy.finished',
  ];
  static override args = {
    source: Args.string({ description: "The source's id", required: true }),
    file: Args.string({ description: 'A JSON file; by default standard input' }),
  };
  static override flags = {
    kind: Flags.string({ summary: 'Its provenance.platform_event', helpValue: '<kind>' }),
    type: Flags.option({ summary: 'Its type', options: EVENT_TYPES })(),
    message: messageFlag,
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(EmitCommand);
    const input = await readInput(this.host, args.file);
    await this.show(await emitEvent(this.host, args.source, input, flags), emittedView);
  }
}
