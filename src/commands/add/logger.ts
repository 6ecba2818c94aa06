import * as Flags from '@oclif/core/flags';
import { AddingCommand, nameArg } from './adding';

export default class AddLoggerCommand extends AddingCommand {
  static override summary = 'Add a logger';
  static override examples = ['orgloop add logger audit', 'orgloop add logger metrics --type package'];
  static override args = nameArg;
  static override flags = {
    type: Flags.string({
      options: ['file', 'package'],
      default: 'file',
      summary: 'A log file, or a plugin whose code you write',
    }),
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(AddLoggerCommand);
    await this.add({ kind: 'logger', name: args.name, type: flags.type });
  }
}
