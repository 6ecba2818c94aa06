import * as Args from '@oclif/core/args';
import * as Flags from '@oclif/core/flags';
import { UserError } from '../base/errors';
import { diagnose } from '../services/doctor/doctor';
import { writeReport } from '../services/doctor/report';
import { allChecks, doctorView } from '../views/health/doctor';
import { loadScreens } from '../views/screens/load';
import { BaseCommand } from './base';

const EXIT_CODES = { ok: 0, degraded: 1, error: 2 };

export default class DoctorCommand extends BaseCommand {
  static override summary = 'Find what keeps events from waking actors, and say how to fix it';
  static override description = 'It never wakes an actor. Exits 0 if all is well, 1 with warnings, and 2 with errors.';
  static override examples = ['orgloop doctor', 'orgloop doctor --offline --json', 'orgloop doctor --report'];
  static override args = {
    file: Args.string({ description: 'Where --report writes; orgloop-report.json by default' }),
  };
  static override flags = {
    offline: Flags.boolean({ summary: 'Contact no outside service' }),
    report: Flags.boolean({ summary: 'Write a file for a bug report, without secrets or payloads' }),
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(DoctorCommand);
    if (args.file !== undefined && !flags.report) throw new UserError('usage', 'A file name goes with --report');
    const diagnosis = this.interactive
      ? await (await loadScreens()).track('Checking', (report) => diagnose(this.host, flags.offline, report))
      : await diagnose(this.host, flags.offline);
    const report = flags.report
      ? await writeReport(this.host, diagnosis.status, allChecks(diagnosis), args.file ?? 'orgloop-report.json')
      : undefined;
    await this.show({ ...diagnosis, report }, doctorView);
    // A check that ran out of time may still be waiting for its answer.
    process.stdout.write('', () => process.exit(EXIT_CODES[diagnosis.status]));
  }
}
