import * as Flags from '@oclif/core/flags';
import { INIT_CONNECTORS, initProject } from '../services/init';
import { CI_SYSTEMS } from '../services/scaffold/ci';
import { scaffoldView } from '../views/scaffold';
import { BaseCommand } from './base';

export default class InitCommand extends BaseCommand {
  static override summary = 'Start a project';
  static override description =
    'With no connectors, the project runs as it is: a webhook wakes a program that keeps a log.';
  static override examples = [
    'orgloop init --no-interactive',
    'orgloop init --no-interactive --name acme --connectors github,openclaw',
    'orgloop init --ci github --install-from git+https://git.example.com/tools/orgloop.git#v1.0.0',
  ];
  static override flags = {
    name: Flags.string({ summary: "The project's name (default: my-org)" }),
    description: Flags.string({ summary: 'What the project is for' }),
    connectors: Flags.string({
      summary: `Any of ${INIT_CONNECTORS.join(', ')}`,
      multiple: true,
      delimiter: ',',
      helpValue: '<a,b>',
    }),
    dir: Flags.string({ summary: 'Where to write it (default: here)', helpValue: '<path>' }),
    interactive: Flags.boolean({ summary: 'Ask questions on a terminal', allowNo: true, default: true }),
    ci: Flags.option({ options: CI_SYSTEMS, summary: 'Write a CI pipeline too; in an existing project, only that' })(),
    'install-from': Flags.string({
      summary: 'What CI installs orgloop from: a git URL, a tarball, or a package and version',
      dependsOn: ['ci'],
      helpValue: '<spec>',
    }),
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(InitCommand);
    const options = { ...flags, connectors: flags.connectors ?? [], installFrom: flags['install-from'] };
    await this.show(await initProject(this.host, options), scaffoldView);
  }
}
