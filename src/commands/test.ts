import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import * as Args from '@oclif/core/args';
import * as Flags from '@oclif/core/flags';
import { UserError } from '../base/errors';
import { readInput } from '../services/events/input';
import { runRouteTests } from '../services/testing/route-tests';
import { sampleEvent, tryEvent } from '../services/testing/trial';
import { junitReport, testRunView } from '../views/testing/route-tests';
import { trialView } from '../views/testing/trial';
import { BaseCommand, jsonText } from './base';
import { nameFlag } from './flags';

export default class TestCommand extends BaseCommand {
  static override summary = 'Run the route tests, or try one event';
  static override description =
    "Runs the project as it is on disk, on the daemon's engine and a simulated clock. Scripts run; nothing is delivered. Exits 1 if a test fails.";
  static override examples = [
    'orgloop test',
    'orgloop test tests/reviews.yaml --format junit',
    'orgloop test --generate github | orgloop test -',
  ];
  static override args = {
    files: Args.string({
      description: 'Test files or folders (default: tests), or one JSON event, where - is standard input',
      multiple: true,
      ignoreStdin: true,
    }),
  };
  static override flags = {
    format: Flags.option({ options: ['text', 'junit'] as const, summary: 'junit is for CI, from route tests' })(),
    generate: nameFlag({ summary: 'Print a sample event of this source or built-in', exclusive: ['format'] }),
    kind: nameFlag({ summary: 'Which of its samples', dependsOn: ['generate'] }),
    'dry-run': Flags.boolean({ summary: 'Mark deliveries as dry_run in --json; none is ever made' }),
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(TestCommand);
    const files = args.files ?? [];
    if (flags.generate !== undefined)
      return this.write(jsonText(await sampleEvent(this.host, flags.generate, flags.kind)));
    const eventFile = files.find((file) => !this.#holdsTests(file));
    if (eventFile !== undefined) {
      if (files.length > 1 || flags.format === 'junit')
        throw new UserError(
          'usage',
          `${eventFile} is taken for an event, which is tried alone and has no junit report`,
        );
      return this.show(await tryEvent(this.host, await readInput(this.host, eventFile)), trialView(flags['dry-run']));
    }
    const run = await runRouteTests(this.host, files);
    if (run.failed > 0) process.exitCode = 1;
    if (this.globals.json) await this.show(run, testRunView);
    else if (flags.format === 'junit') await this.write(junitReport(run));
    else if (!this.globals.quiet || run.failed > 0) await this.print(run, testRunView);
  }

  #holdsTests(file: string): boolean {
    return /\.ya?ml$/i.test(file) || !!statSync(resolve(this.host.cwd, file), { throwIfNoEntry: false })?.isDirectory();
  }
}
