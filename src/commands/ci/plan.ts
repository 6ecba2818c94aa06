import * as Flags from '@oclif/core/flags';
import { InvalidProject } from '../../base/diagnostic';
import { type Comment, commentId, writeComments } from '../../services/ci/reports';
import { reviewProject } from '../../services/ci/review';
import { failureComment, hasNews, reviewComment } from '../../views/ci/comment';
import { annotationLine, annotationOf } from '../../views/layout/annotations';
import { planView } from '../../views/plan';
import { planAnnotations } from '../../views/plan/annotations';
import { CiStep, outFlag } from '../ci-step';
import { durationFlag } from '../flags';
import { failOnFlag } from '../planning';

const DEFAULT_REPLAY_MS = 24 * 3_600_000;

export default class CiPlanCommand extends CiStep {
  static override summary = "Check a pull request, and write each project's comment";
  static override description =
    "Plans every environment against the target branch. Where a read token is set, it also asks that daemon what it lacks, and replays its events. Runs none of the project's code.";
  static override examples = ['orgloop ci plan --base origin/main --fail-on risk'];
  static override flags = {
    base: Flags.string({ summary: 'The commit to compare with', helpValue: '<ref>', required: true }),
    replay: durationFlag({ summary: 'Replay the events recorded in this long (default: 1d)' }),
    'fail-on': failOnFlag,
    out: outFlag,
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(CiPlanCommand);
    const onGitHub = Boolean(this.host.env.GITHUB_ACTIONS);
    const comments: Comment[] = [];
    await this.eachProject(
      async (project) => {
        const { folder } = project;
        const review = await reviewProject(this.host, project, flags.base, flags.replay ?? DEFAULT_REPLAY_MS);
        const { plan } = review;
        await this.logResult(plan, planView);
        if (onGitHub && hasNews(plan)) await this.logLines(planAnnotations(plan, folder));
        comments.push({ id: commentId(folder), body: reviewComment(folder, review), hasNews: hasNews(plan) });
        return this.passesGates(plan, flags['fail-on']);
      },
      async ({ folder }, error) => {
        comments.push({ id: commentId(folder), body: failureComment(folder, error), hasNews: true });
        if (!onGitHub || !(error instanceof InvalidProject)) return;
        await this.logLines(error.diagnostics.map((each) => annotationLine(annotationOf(each), folder)).join('\n'));
      },
    );
    writeComments(this.host, flags.out, comments);
  }
}
