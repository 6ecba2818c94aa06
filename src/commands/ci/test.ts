import { reportName, writeReport } from '../../services/ci/reports';
import { runRouteTests } from '../../services/testing/route-tests';
import { junitReport, testRunView } from '../../views/testing/route-tests';
import { CiStep, outFlag } from '../ci-step';

export default class CiTestCommand extends CiStep {
  static override summary = "Run each project's route tests, and write JUnit reports";
  static override examples = ['orgloop ci test'];
  static override flags = { out: outFlag };

  async run(): Promise<void> {
    const { flags } = await this.parse(CiTestCommand);
    await this.eachProject(async ({ folder, host }) => {
      const run = await runRouteTests(host, []);
      await this.logResult(run, testRunView);
      writeReport(host, flags.out, reportName(folder, undefined, 'xml'), junitReport(run));
      return run.failed === 0;
    });
  }
}
