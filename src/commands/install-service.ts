import * as Flags from '@oclif/core/flags';
import { installService } from '../services/service/install';
import { defaultManager } from '../services/service/units';
import { installedView } from '../views/daemon/service';
import { BaseCommand } from './base';
import { serviceNameFlag } from './flags';

export default class InstallServiceCommand extends BaseCommand {
  static override summary = 'Write the files that keep the daemon running';
  static override description =
    'The service runs the last applied revision, so an edit that has not been applied never goes live at a restart.';
  static override examples = ['orgloop install-service', 'orgloop install-service --docker --postgres'];
  static override flags = {
    systemd: Flags.boolean({
      summary: 'A systemd user unit (the default, except on macOS)',
      exclusive: ['launchd', 'docker'],
    }),
    launchd: Flags.boolean({ summary: 'A launchd agent (the default on macOS)', exclusive: ['docker'] }),
    docker: Flags.boolean({ summary: 'A Dockerfile and a Compose file, in the project' }),
    postgres: Flags.boolean({ summary: 'With --docker: two daemons and PostgreSQL', dependsOn: ['docker'] }),
    name: serviceNameFlag,
    force: Flags.boolean({ summary: 'Replace files that exist' }),
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(InstallServiceCommand);
    const platform = (['systemd', 'launchd', 'docker'] as const).find((name) => flags[name]) ?? defaultManager();
    await this.show(installService(this.host, { ...flags, platform }), installedView);
  }
}
