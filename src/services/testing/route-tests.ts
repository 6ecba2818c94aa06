import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { InvalidProject } from '../../base/diagnostic';
import { UserError } from '../../base/errors';
import { canonicalJson } from '../../base/json';
import { diskFiles } from '../../compiler/files/disk';
import { type ProjectFiles, pathFrom, yamlFilesIn } from '../../compiler/files/files';
import { readRouteTests } from '../../compiler/route-tests';
import { withFailedSteps } from '../../engine/failed-steps';
import { judge, type UnmetExpectation } from '../../engine/simulation/expectations';
import { runScenario, type ScenarioResult } from '../../engine/simulation/scenario';
import type { SimulatedGraph } from '../../engine/simulation/simulated-graph';
import type { FailedStep } from '../../graph/records';
import type { Host } from '../host';
import { compileHere, errorsIn } from '../project/compile';
import { simulatedProject } from './simulated-project';

export interface TestResult {
  name: string;
  file: string;
  ms: number;
  /** Empty if it passed. */
  failures: (UnmetExpectation & { line: number })[];
  /** They do not fail the test, which may be about `on_error`. But it may pass only because a guard is broken. */
  failedSteps: (FailedStep & { route: string })[];
}

export interface TestRun {
  passed: number;
  failed: number;
  tests: TestResult[];
}

/** `named` are files or folders; without any, the project's `tests` folder. */
export async function runRouteTests(host: Host, named: readonly string[]): Promise<TestRun> {
  const project = await compileHere(host);
  const files = diskFiles(project.place.dir, project.place.state.root);
  const paths = named.length > 0 ? named.flatMap((each) => filesNamed(host, files, each)) : yamlFilesIn(files, 'tests');
  const { tests, diagnostics } = readRouteTests(files, paths, project.graph);
  if (errorsIn({ diagnostics }) > 0) throw new InvalidProject(diagnostics);

  const results: TestResult[] = [];
  let current: { variables: string; simulated: SimulatedGraph } | undefined;
  try {
    for (const test of tests) {
      const began = performance.now();
      const variables = canonicalJson(test.env);
      if (current?.variables !== variables) {
        const earlier = current?.simulated;
        current = { variables, simulated: await simulatedProject(host, project, test.env) };
        await earlier?.close();
      }
      const { simulated } = current;
      const scenario = await runScenario(simulated, test);
      const failures = test.expect.flatMap((expected, index) => {
        const unmet = judge(simulated, scenario, test.start, expected);
        return unmet ? { ...unmet, line: test.lineOf(index) } : [];
      });
      const ms = Math.round(performance.now() - began);
      results.push({ name: test.name, file: test.file, ms, failures, failedSteps: failedStepsIn(simulated, scenario) });
    }
  } finally {
    await current?.simulated.close();
  }
  const failed = results.filter(({ failures }) => failures.length > 0).length;
  return { passed: results.length - failed, failed, tests: results };
}

function failedStepsIn({ routing }: SimulatedGraph, { events, outcomeOf }: ScenarioResult): TestResult['failedSteps'] {
  return [...routing.routes.values()].flatMap((route) => {
    const outcomes = route.steps.length > 0 ? events.flatMap(({ seq }) => outcomeOf(seq, route) ?? []) : [];
    return (outcomes.reduce(withFailedSteps, undefined) ?? []).map((step) => ({ route: route.name, ...step }));
  });
}

function filesNamed({ cwd }: Host, files: ProjectFiles, written: string): string[] {
  if (!existsSync(resolve(cwd, written))) throw new UserError('missing-file', `${written} does not exist`);
  const path = pathFrom(files.dir, realpathSync.native(resolve(cwd, written)));
  return files.stat(path)?.folder ? yamlFilesIn(files, path) : [path];
}
