import * as Flags from '@oclif/core/flags';
import { validateProject } from '../services/project/validate';
import { diagnosticCards } from '../views/project/diagnostics';
import { validateAnnotationsView, validateView } from '../views/project/validate';
import { BaseCommand } from './base';

export default class ValidateCommand extends BaseCommand {
  static override summary = 'Check the project, and show every mistake';
  static override description = 'Needs no secrets, network or daemon. Exits 2 if there are errors; warnings exit 0.';
  static override examples = ['orgloop validate', 'orgloop validate --format github'];
  static override flags = {
    format: Flags.string({
      summary: 'github gives workflow annotations',
      options: ['text', 'github'],
      default: 'text',
    }),
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(ValidateCommand);
    const validation = await validateProject(this.host);
    if (validation.errors > 0) process.exitCode = 2;
    await this.show(validation, flags.format === 'github' ? validateAnnotationsView : validateView);
    if (this.globals.quiet && !this.globals.json) {
      await this.report(diagnosticCards(validation.diagnostics.slice(0, validation.errors), this.style));
    }
  }
}
