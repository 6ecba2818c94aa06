import * as Args from '@oclif/core/args';
import * as Flags from '@oclif/core/flags';
import { UserError } from '../base/errors';
import { explainEvent } from '../services/events/why';
import { noEventError, whyView } from '../views/events/why';
import { BaseCommand } from './base';
import { nameFlag } from './flags';

export default class WhyCommand extends BaseCommand {
  static override summary = 'Explain what each route did with an event, and why';
  static override description =
    'It judges by the revision that handled the event, and works while the daemon is stopped.';
  static override examples = [
    'orgloop why --last',
    'orgloop why evt_3f2a9c01d4000007',
    'orgloop why --route pr-review',
  ];
  static override args = {
    id: Args.string({ description: 'An event id; or a trace or wake id, for its newest event' }),
  };
  static override flags = {
    last: Flags.boolean({ summary: 'The latest event, which is also the default' }),
    route: nameFlag({ summary: 'Only this route; with no id, the latest event from its sources' }),
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(WhyCommand);
    if (flags.last && args.id !== undefined) throw new UserError('usage', 'Give an id or --last, not both');
    const story = await explainEvent(this.host, { id: args.id, route: flags.route }, { readsYaml: true });
    if (!('record' in story)) throw noEventError(story);
    await this.show(story, whyView);
  }
}
