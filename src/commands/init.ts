import * as Flags from '@oclif/core/flags';
import { CI_SYSTEMS } from '../services/scaffold/ci';
import { hasProject, INIT_CONNECTORS, initProject } from '../services/scaffold/init';
import { scaffoldView } from '../views/project/scaffold';
import { BaseCommand } from './base';
import { runWizard } from './init-wizard';

export default class InitCommand extends BaseCommand {
  static override summary = 'Start a project';
  static override description =
    'On a terminal it asks what the flags leave open. With no connectors, the project runs as it is: a webhook wakes a program that keeps a log.';
  static override examples = [
    'orgloop init',
    'orgloop init --no-interactive --name acme --connectors github,openclaw',
    'orgloop init --ci github --install-from git+https://git.example.com/tools/orgloop.git#v2.0.0',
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
    ci: Flags.option({
      options: CI_SYSTEMS,
      summary: "Write a CI pipeline too, or add to the repository's; in an existing project, only that",
    })(),
    'install-from': Flags.string({
      summary:
        'What CI installs orgloop from: a git URL with a tag, a tarball, or a package and version (default: a copy in the repository)',
      dependsOn: ['ci'],
      helpValue: '<spec>',
    }),
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(InitCommand);
    const options = { ...flags, connectors: flags.connectors ?? [], installFrom: flags['install-from'] };
    const asks = this.interactive && flags.interactive && !hasProject(this.host, options.dir);
    const scaffolded = await (asks ? runWizard : initProject)(this.host, options);
    if (asks) this.blankLine();
    await this.show(scaffolded, scaffoldView);
  }
}
