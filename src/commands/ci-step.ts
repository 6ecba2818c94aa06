import * as Flags from '@oclif/core/flags';
import type { Plan } from '../plan/plan';
import { installPackages } from '../services/ci/packages';
import { type CiProject, listProjects } from '../services/ci/projects';
import { type FAIL_ON, failureOf } from '../services/plan/fail-on';
import { logHeading, logText } from '../views/ci/log';
import { failureView } from '../views/cli/failure';
import { plainText } from '../views/layout/plain';
import { styleFor, type View } from '../views/layout/view';
import { BaseCommand, jsonText } from './base';

export const outFlag = Flags.string({
  summary: 'The folder for what the steps of a pipeline write',
  helpValue: '<folder>',
  default: '.orgloop-ci/reports',
});

/** A step of a pipeline, which goes through each project of the repository. */
export abstract class CiStep extends BaseCommand {
  protected override readonly expectsScreens = false;

  /** `step` says whether the project passed. One that fails does not hold up the others, but makes the exit code 1. */
  protected async eachProject(
    step: (project: CiProject) => Promise<boolean>,
    onError?: (project: CiProject, error: unknown) => Promise<void>,
  ): Promise<void> {
    const projects: { folder: string; passed: boolean }[] = [];
    for (const project of listProjects(this.host)) {
      const { folder } = project;
      await this.heading(folder);
      const passed = await installPackages(project.host)
        .then(() => step(project))
        .catch(async (error: unknown) => {
          this.logFailure(error);
          await onError?.(project, error);
          return false;
        });
      projects.push({ folder, passed });
    }
    if (projects.some(({ passed }) => !passed)) process.exitCode = 1;
    if (this.globals.json) await this.write(jsonText({ projects }));
  }

  /** Logs each condition that the plan does not pass. */
  protected passesGates(plan: Plan, conditions: readonly (typeof FAIL_ON)[number][] = []): boolean {
    const failures = [...new Set(conditions)].flatMap((condition) => failureOf(plan, condition) ?? []);
    for (const failure of failures) this.logFailure(failure);
    return failures.length === 0;
  }

  protected async heading(folder: string, environment?: string): Promise<void> {
    await this.logLines(logHeading(folder, environment));
  }

  protected async logResult<Result>(result: Result, view: View<Result>): Promise<void> {
    await this.logLines(textOf(result, view));
  }

  protected async logLines(text: string): Promise<void> {
    if (!this.globals.json && !this.globals.quiet) await this.write(text);
  }

  protected logFailure(error: unknown): void {
    process.stderr.write(`${textOf(error, failureView)}\n`);
  }
}

function textOf<Result>(result: Result, view: View<Result>): string {
  const style = styleFor(false);
  return logText('text' in view ? view.text(result, style) : plainText(view.report(result, style), style));
}
