import { writeEnvExample } from '../../services/variables/env';
import { envExampleView } from '../../views/project/env';
import { BaseCommand } from '../base';

export default class EnvExampleCommand extends BaseCommand {
  static override summary = "Write the project's variables to .env.example, without values";
  static override description = 'What the file already holds is kept.';
  static override examples = ['orgloop env example'];

  async run(): Promise<void> {
    await this.parse(EnvExampleCommand);
    await this.show(await writeEnvExample(this.host), envExampleView);
  }
}
