import * as Args from '@oclif/core/args';
import { manageService, SERVICE_ACTIONS } from '../services/service/manage';
import { serviceNameFlag } from './flags';
import { StoppingCommand } from './stopping';

export default class ServiceCommand extends StoppingCommand {
  static override summary = 'Start, stop and look at the installed service';
  static override description = '"start" takes over from a daemon that runs in the background.';
  static override examples = ['orgloop service start', 'orgloop service logs'];
  static override args = {
    action: Args.option({ description: 'What to do', options: SERVICE_ACTIONS })({ required: true }),
  };
  static override flags = { name: serviceNameFlag };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(ServiceCommand);
    process.exitCode = await manageService(this.host, args.action, this.showProgress, flags.name);
  }
}
