import { describeVariables } from '../../services/env';
import { envView } from '../../views/env';
import { BaseCommand } from '../base';

export default class EnvCommand extends BaseCommand {
  static override summary = "Show the project's variables: where each is used, and where its value comes from";
  static override description = 'It never shows a value.';
  static override examples = ['orgloop env'];

  async run(): Promise<void> {
    await this.parse(EnvCommand);
    await this.show(await describeVariables(this.host), envView);
  }
}
