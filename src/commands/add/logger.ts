import { AddingCommand, nameArg } from './adding';

export default class AddLoggerCommand extends AddingCommand {
  static override summary = 'Add a file logger';
  static override examples = ['orgloop add logger audit'];
  static override args = nameArg;

  async run(): Promise<void> {
    const { args } = await this.parse(AddLoggerCommand);
    await this.add({ kind: 'logger', name: args.name });
  }
}
