import * as Args from '@oclif/core/args';
import * as Flags from '@oclif/core/flags';
import { type Addition, addNode } from '../../services/scaffold/add';
import { scaffoldView } from '../../views/project/scaffold';
import { BaseCommand } from '../base';

export const nameArg = {
  name: Args.string({ required: true, description: 'Its name, and that of its file' }),
};
export const sourceFlag = Flags.string({ summary: 'The source of its route', helpValue: '<id>' });
export const actorFlag = Flags.string({ summary: 'The actor of its route', helpValue: '<id>' });

export abstract class AddingCommand extends BaseCommand {
  protected async add(addition: Addition): Promise<void> {
    await this.show(await addNode(this.host, addition), scaffoldView);
  }
}
