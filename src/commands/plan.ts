import * as Flags from '@oclif/core/flags';
import { InvalidProject } from '../base/diagnostic';
import { UserError } from '../base/errors';
import { failureOf } from '../services/plan/fail-on';
import { folderInRepository, planProject } from '../services/plan/plan';
import { annotationLine, annotationOf } from '../views/layout/annotations';
import { CLEAR_LINE, progressBar } from '../views/layout/progress';
import { isEmpty } from '../views/plan/lines';
import { reportFailure } from './base';
import { durationFlag } from './flags';
import { failOnFlag, formatFlag, PlanningCommand } from './planning';

export default class PlanCommand extends PlanningCommand {
  static override summary = 'Show what apply would change';
  static override description =
    'Compares the project with the running daemon, or with the last applied revision if it is stopped. Changes nothing.';
  static override examples = [
    'orgloop plan',
    'orgloop plan --replay 7d',
    'orgloop plan --out change.plan',
    'orgloop plan --base origin/main --format markdown --fail-on risk',
  ];
  static override flags = {
    base: Flags.string({
      summary: 'Compare with the project at a git ref, or in another folder',
      helpValue: '<ref|folder>',
      exclusive: ['state'],
    }),
    state: Flags.string({ summary: 'Compare with a copy of state.json', helpValue: '<file>' }),
    out: Flags.string({ summary: 'Save the plan, for apply or show', helpValue: '<file>' }),
    format: formatFlag,
    replay: durationFlag({ summary: 'Show who would have been woken by the events recorded in this long' }),
    'replay-file': Flags.string({ summary: 'Replay the events from "orgloop events export"', helpValue: '<file>' }),
    'detailed-exitcode': Flags.boolean({ summary: 'Exit with 0 for no changes, 1 for an error and 2 for changes' }),
    'fail-on': failOnFlag,
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(PlanCommand);
    const { base, state: stateFile, out, format } = flags;
    const brief = (format === 'text' || format === 'markdown') && !this.globals.json;
    const locate = format === 'github' && !this.globals.json;
    const { replay: sinceMs, 'replay-file': file } = flags;
    const draw = (text: string): void => void (this.onTerminal && process.stderr.isTTY && process.stderr.write(text));
    const onProgress = (share: number): void => draw(progressBar('Replaying', share));
    const replay = (sinceMs ?? file) === undefined ? undefined : { sinceMs, file, onProgress };
    const planning = planProject(this.host, { base, stateFile, out, locate, brief, replay });
    const plan = await planning
      .finally(() => replay && draw(CLEAR_LINE))
      .catch(async (error: unknown) => {
        if (locate && error instanceof UserError && !(error instanceof InvalidProject)) {
          const { code, message, help } = error;
          await this.write(annotationLine(annotationOf({ severity: 'error', code, summary: message, help })));
        }
        if (!locate || !(error instanceof InvalidProject)) throw error;
        const folder = folderInRepository(this.host);
        await this.write(error.diagnostics.map((each) => annotationLine(annotationOf(each), folder)).join('\n'));
        throw new UserError('invalid-project', error.message);
      });
    await this.showPlan(plan, format);
    if (flags['detailed-exitcode'] && !isEmpty(plan)) process.exitCode = 2;
    for (const condition of new Set(flags['fail-on'])) {
      const failure = failureOf(plan, condition);
      if (!failure) continue;
      // It is not thrown, since the plan, as JSON too, must stay all that is on standard output.
      await reportFailure(failure);
      process.exitCode = 1;
    }
  }
}
