import * as Args from '@oclif/core/args';
import * as Flags from '@oclif/core/flags';
import { followRun, showRun } from '../../services/runs/runs';
import { runDetailView, runUpdateView } from '../../views/runs/detail';
import { BaseCommand, jsonText } from '../base';

export default class RunsShowCommand extends BaseCommand {
  static override summary = "Show a run's outcome, cost, commits and transcript";
  static override examples = ['orgloop runs show run_3f2a9c01d4000007', 'orgloop runs show --follow'];
  static override args = {
    id: Args.string({ description: "A run's id, or that of its wake or event; by default the latest run" }),
  };
  static override flags = {
    follow: Flags.boolean({ char: 'f', summary: 'Print the transcript as it grows, until the run has ended' }),
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(RunsShowCommand);
    if (!flags.follow) return this.show(await showRun(this.host, args.id), runDetailView);
    for await (const update of followRun(this.host, args.id)) {
      if (this.globals.json)
        await this.stream(
          runUpdateView
            .lines(update)
            .map((line) => jsonText(line, 0))
            .join('\n'),
        );
      else if (!this.globals.quiet) await this.stream(await this.drawn(runUpdateView.report(update, this.style)));
    }
  }
}
