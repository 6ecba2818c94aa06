import { existsSync, realpathSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import { distinct, groupBy } from '../../base/collections';
import { InvalidProject } from '../../base/diagnostic';
import { type InEnvironments, mergeFound } from '../../base/environments';
import { UserError } from '../../base/errors';
import { canonicalJson, stringifyJson } from '../../base/json';
import { diskFiles } from '../../compiler/files/disk';
import { type ProjectFiles, pathFrom, yamlFilesIn } from '../../compiler/files/files';
import type { Scope } from '../../compiler/modules/expand';
import { readRouteTests, type SkippedTest, type TestSource } from '../../compiler/route-tests';
import { withFailedSteps } from '../../engine/failed-steps';
import { isAbout, judge, type UnmetExpectation } from '../../engine/simulation/expectations';
import { type Limit, runScenario, type ScenarioResult } from '../../engine/simulation/scenario';
import type { SimulatedGraph } from '../../engine/simulation/simulated-graph';
import type { FailedStep } from '../../graph/records';
import type { RouteTest } from '../../graph/route-test';
import type { Host } from '../host';
import { compileHere, errorsIn } from '../project/compile';
import { inEachEnvironment } from '../project/environments';
import { simulatedProject } from './simulated-project';

export interface TestResult extends InEnvironments {
  name: string;
  file: string;
  /** For a module's test, the instance that it ran for. */
  instance?: string;
  ms: number;
  /** Empty if it passed. */
  failures: (UnmetExpectation & { line: number })[];
  /** They do not fail the test, which may be about `on_error`. But it may pass only because a guard is broken. */
  failedSteps: (FailedStep & { route: string })[];
  /** Time runs on until every wake has started, so a count of wakes alone would hide that some came hours late. */
  delays: { route: string; limits: Limit[]; lastWakeMs: number }[];
}

export interface TestRun {
  passed: number;
  failed: number;
  tests: TestResult[];
  skipped: (SkippedTest & InEnvironments)[];
}

/**
 * `named` are files or folders; without any, the `tests` folders of the project and its modules. A test that comes out
 * alike in several environments has one result.
 */
export async function runRouteTests(host: Host, named: readonly string[]): Promise<TestRun> {
  const found = await inEachEnvironment(host, (each) => testEnvironment(each, named));
  const tests = mergeFound(
    found,
    (run) => withOrdinals(run.tests),
    ({ ms: _ms, ...outcome }) => stringifyJson(outcome),
  ).map(({ ordinal: _ordinal, ...test }) => test);
  const skipped = mergeFound(
    found,
    (run) => run.skipped,
    (test) => stringifyJson(test),
  );
  const failed = tests.filter(({ failures }) => failures.length > 0).length;
  return { passed: tests.length - failed, failed, tests, skipped };
}

/** Two tests of one file may have the same name, and are still two. */
function withOrdinals(tests: readonly TestResult[]): (TestResult & { ordinal: number })[] {
  const counts = new Map<string, number>();
  return tests.map((test) => {
    const key = JSON.stringify([test.file, test.instance, test.name]);
    const ordinal = (counts.get(key) ?? 0) + 1;
    counts.set(key, ordinal);
    return { ...test, ordinal };
  });
}

async function testEnvironment(host: Host, named: readonly string[]): Promise<Pick<TestRun, 'tests' | 'skipped'>> {
  const project = await compileHere(host);
  const files = diskFiles(project.place.dir, project.place.state.root);
  const paths = named.length > 0 ? named.flatMap((each) => filesNamed(host, files, each)) : undefined;
  const { tests, skipped, diagnostics } = readRouteTests(files, sourcesOf(files, project.scopes, paths), project);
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
      const { name, file, instance } = test;
      const failedSteps = failedStepsIn(simulated, scenario);
      const delays = test.until === undefined ? delaysIn(simulated, scenario, test) : [];
      results.push({ name, file, instance, ms, failures, failedSteps, delays });
    }
  } finally {
    await current?.simulated.close();
  }
  return { tests: results, skipped };
}

/** A file in a module's `tests` folder is for each of its instances, and any other is for the project. */
function sourcesOf(files: ProjectFiles, scopes: readonly Scope[], named: string[] | undefined): TestSource[] {
  const byFolder = groupBy(scopes, ({ home }) => posix.join(home.root, 'tests'));
  const folders = [...byFolder.keys()];
  return distinct(named ?? folders.flatMap((folder) => yamlFilesIn(files, folder))).map((file) => {
    const folder = folders.findLast((each) => file.startsWith(`${each}/`)) ?? 'tests';
    return { file, scopes: byFolder.get(folder) as TestSource['scopes'] };
  });
}

function failedStepsIn({ routing }: SimulatedGraph, { events, outcomeOf }: ScenarioResult): TestResult['failedSteps'] {
  return [...routing.routes.values()].flatMap((route) => {
    const outcomes = route.steps.length > 0 ? events.flatMap(({ seq }) => outcomeOf(seq, route) ?? []) : [];
    return (outcomes.reduce(withFailedSteps, undefined) ?? []).map((step) => ({ route: route.name, ...step }));
  });
}

/** Leaves out the routes of which the test says when a wake comes. */
function delaysIn(
  { routing }: SimulatedGraph,
  { limits, wakes }: ScenarioResult,
  { start, expect }: Pick<RouteTest, 'start' | 'expect'>,
): TestResult['delays'] {
  const timed = expect.filter(({ at }) => at !== undefined);
  return [...limits].flatMap(([uid, met]) => {
    const route = routing.routes.get(uid);
    const last = wakes.findLast((wake) => wake.route === uid);
    if (!route || !last || timed.some((expected) => isAbout(expected, route))) return [];
    return { route: route.name, limits: [...met], lastWakeMs: last.at - start };
  });
}

function filesNamed({ cwd }: Host, files: ProjectFiles, written: string): string[] {
  if (!existsSync(resolve(cwd, written))) throw new UserError('missing-file', `${written} does not exist`);
  const path = pathFrom(files.dir, realpathSync.native(resolve(cwd, written)));
  return files.stat(path)?.folder ? yamlFilesIn(files, path) : [path];
}
