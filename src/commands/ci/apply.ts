import { applySavedPlan } from '../../services/apply/apply';
import { requireDaemons } from '../../services/ci/projects';
import { reportName, reportPath } from '../../services/ci/reports';
import { planProject } from '../../services/plan/plan';
import { compileToApply } from '../../services/project/compile';
import { inEachEnvironment } from '../../services/project/environments';
import { runRouteTests } from '../../services/testing/route-tests';
import { appliedView } from '../../views/apply/apply';
import { planView } from '../../views/plan';
import { testRunView } from '../../views/testing/route-tests';
import { CiStep, outFlag } from '../ci-step';
import { messageFlag } from '../flags';
import { failOnFlag } from '../planning';

export default class CiApplyCommand extends CiStep {
  static override summary = 'Test what was merged, and apply it to one environment after another';
  static override description =
    'Nothing is applied unless a project is valid and passes its tests in all environments. Each then gets a saved plan, which must pass --fail-on and is applied as it is. A failure stops that project.';
  static override examples = ['orgloop ci apply --fail-on risk', 'orgloop ci apply --fail-on risk -e staging'];
  static override flags = { 'fail-on': failOnFlag, out: outFlag, message: messageFlag };

  async run(): Promise<void> {
    const { flags } = await this.parse(CiApplyCommand);
    await this.eachProject(async (project) => {
      await inEachEnvironment(project.host, compileToApply);
      const run = await runRouteTests(project.host, []);
      await this.logResult(run, testRunView);
      if (run.failed > 0) return false;

      for (const host of requireDaemons(this.host, project, 'applyToken')) {
        if (host.environment) await this.heading(project.folder, host.environment);
        const out = reportPath(host, flags.out, reportName(project.folder, host.environment, 'plan'));
        const plan = await planProject(host, { out });
        await this.logResult(plan, planView);
        if (!this.passesGates(plan, flags['fail-on'])) return false;
        await this.logResult(await applySavedPlan(host, out, async () => ({ confirmed: false })), appliedView);
      }
      return true;
    });
  }
}
