import { describeVariables } from '../../services/variables/env';
import { envView } from '../../views/project/env';
import { BaseCommand } from '../base';

export default class EnvCheckCommand extends BaseCommand {
  static override summary = 'Show the variables, and exit 1 if any is missing';
  static override examples = ['orgloop env check && orgloop apply'];

  async run(): Promise<void> {
    await this.parse(EnvCheckCommand);
    const report = await describeVariables(this.host);
    if (report.variables.some(({ missing }) => missing)) process.exitCode = 1;
    await this.show(report, envView);
  }
}
