import { UserError } from '../../base/errors';
import { requireDaemons } from '../../services/ci/projects';
import { addToJobSummary } from '../../services/ci/reports';
import type { Host } from '../../services/host';
import { planProject } from '../../services/plan/plan';
import { titleOf } from '../../views/ci/comment';
import { planView } from '../../views/plan';
import { isEmpty } from '../../views/plan/lines';
import { planMarkdown } from '../../views/plan/markdown';
import { CiStep } from '../ci-step';

export default class CiDriftCommand extends CiStep {
  static override summary = 'Fail if a daemon does not run what this checkout holds';
  static override examples = ['orgloop ci drift'];

  async run(): Promise<void> {
    await this.parse(CiDriftCommand);
    await this.eachProject(async (project) => {
      let passed = true;
      for (const host of requireDaemons(this.host, project, 'readToken')) {
        // Each daemon is asked, whatever the one before it answered.
        await this.#requireNoDrift(project.folder, host).catch((error: unknown) => {
          this.logFailure(error);
          passed = false;
        });
      }
      return passed;
    });
  }

  async #requireNoDrift(folder: string, host: Host): Promise<void> {
    if (host.environment) await this.heading(folder, host.environment);
    const plan = await planProject(host, {});
    await this.logResult(plan, planView);
    if (isEmpty(plan)) return;
    addToJobSummary(host, planMarkdown(plan, { title: titleOf('drift', folder) }));
    const daemon = host.environment ? `The daemon of ${host.environment}` : 'The daemon';
    throw new UserError(
      'drift',
      `${daemon} does not run what this commit holds`,
      '"orgloop history" shows who changed it.',
    );
  }
}
