// Reads route tests, and checks them against the graph.

import type { Diagnostic } from '../base/diagnostic';
import { INSTANT_HELP, readInstant } from '../base/instant';
import { isObject } from '../base/json';
import { parseJsonFile } from '../base/json-file';
import { LIMITS } from '../base/limits';
import { didYouMean } from '../base/suggest';
import { parseDuration } from '../base/units';
import { schema, type TestFile } from '../generated/test';
import { type Kind, SYSTEM_SOURCE } from '../graph/address';
import { emissionOf } from '../graph/emission';
import { findNode, type Graph, nodesOf } from '../graph/graph';
import type { Expectation, RouteTest, TestAction, TestInput } from '../graph/route-test';
import { checkResolved } from '../sdk/config';
import type { Compilation } from './compile';
import { findPath, type Home, type ProjectFiles, readText } from './files/files';
import { Loader } from './load';
import type { Scope } from './modules/expand';
import { Report, type Site, within } from './report';
import { withFullNames } from './test-scopes';
import { withText } from './yaml/spelling';

type Written = TestFile['tests'][number];

const ACTIONS = ['run', 'approve', 'reject'] as const;
const A_MONDAY = '2030-01-07T00:00:00Z';

/** A file of tests, and the project or the instances of a module that it is for. */
export interface TestSource {
  file: string;
  scopes: [Scope, ...Scope[]];
}

export interface SkippedTest extends Pick<RouteTest, 'name' | 'file' | 'instance'> {
  /** The address of a node that it names, and that is not enabled. */
  notEnabled: string;
}

/** If any diagnostic is an error, the tests must not be run. */
export function readRouteTests(
  files: ProjectFiles,
  sources: readonly TestSource[],
  project: Pick<Compilation, 'graph' | 'disabled' | 'environments'>,
): { tests: RouteTest[]; skipped: SkippedTest[]; diagnostics: Diagnostic[] } {
  const report = new Report();
  const tests: RouteTest[] = [];
  const skipped: SkippedTest[] = [];
  const read = (written: unknown, scope: Scope, top: Site): void => {
    const { inputs, home, prefix } = scope;
    const filled = inputs ? inputs.declared.fill(top, written, inputs.values) : written;
    if (filled === null || filled === undefined) return;
    const value = withText(schema.json, filled);
    // A test has no `${VARIABLE}` references: what looks like one is text in a payload.
    const problems = checkResolved(schema, value);
    report.addAll(top, problems);
    if (problems.length > 0) return;
    const reader = new TestReader(files, report, project.graph, home);
    const instance = prefix.slice(0, -1) || undefined;
    const { env, tests: entries } = value as TestFile;
    for (const [index, entry] of entries.entries()) {
      const site = within(top, 'tests', index);
      if (!isForEnvironment(entry, project, report, site)) continue;
      const { test, notEnabled } = withFullNames(entry, scope, project);
      if (notEnabled) skipped.push({ name: test.name, file: top.file, instance, notEnabled });
      else tests.push({ ...reader.test({ ...test, env: { ...env, ...test.env } }, site), instance });
    }
  };
  for (const { file, scopes } of sources) {
    const documents = new Loader(files, report, scopes[0].home).documents(file);
    if (documents.every((each) => each == null) && !report.broken.has(file)) {
      // An emptied file is an error, or it would pass as if its tests had run.
      const help = 'Restore its tests, or remove it.';
      report.add({ file, document: 0, path: [] }, { code: 'empty-file', message: `${file} holds no tests`, help });
    }
    for (const scope of scopes) {
      for (const [document, value] of documents.entries()) read(value, scope, { file, document, path: [] });
    }
  }
  return { tests, skipped, diagnostics: report.diagnostics() };
}

/** A misspelt name must not make a test that runs nowhere. */
function isForEnvironment(
  { environments: wanted }: Written,
  { graph, environments }: Pick<Compilation, 'graph' | 'environments'>,
  report: Report,
  site: Site,
): boolean {
  const declared = environments.map(({ name }) => name);
  for (const [index, name] of (wanted ?? []).entries()) {
    if (declared.includes(name)) continue;
    const message = `The project has no environment named "${name}"`;
    const help = didYouMean(name, declared);
    report.add(site, { path: ['environments', index], code: 'unknown-environment', message, help });
  }
  return wanted?.includes(graph.settings.environment ?? '') ?? true;
}

class TestReader {
  readonly #files: ProjectFiles;
  readonly #report: Report;
  readonly #graph: Graph;
  readonly #home: Home;

  constructor(files: ProjectFiles, report: Report, graph: Graph, home: Home) {
    this.#files = files;
    this.#report = report;
    this.#graph = graph;
    this.#home = home;
  }

  test({ name, env = {}, costs, start = A_MONDAY, until, events, expect }: Written, site: Site): RouteTest {
    const startsAt = readInstant(start);
    if (typeof startsAt === 'string') this.#complain(site, 'start', `"${start}" ${startsAt}`, INSTANT_HELP);
    for (const actor of Object.keys(costs ?? {})) this.#exists('actor', actor, within(site, 'costs'), actor);
    const inputs = events.flatMap((event, index) => this.#inputs(event, within(site, 'events', index)));
    const end = until === undefined ? undefined : parseDuration(until);
    if (end !== undefined && inputs.some(({ at }) => at > end))
      this.#complain(site, 'until', 'The test ends before its last event');
    return {
      name,
      file: site.file,
      start: Number(startsAt),
      until: end,
      costs,
      env: Object.fromEntries(Object.entries(env).map(([variable, value]) => [variable, String(value)])),
      inputs: inputs.sort((a, b) => a.at - b.at),
      expect: expect.map((each, index) => this.#expectation(each, within(site, 'expect', index))),
      lineOf: (index) => this.#report.range(within(site, 'expect', index)).line,
    };
  }

  #inputs({ at = '0s', repeat, every, ...written }: Written['events'][number], site: Site): TestInput[] {
    if (every !== undefined && repeat === undefined)
      this.#complain(site, 'every', '"every" does nothing without "repeat"');
    const action = ACTIONS.find((each) => written[each] !== undefined);
    const input = action ? this.#action(action, written, site) : this.#event(written, site);
    const first = parseDuration(at);
    const apart = parseDuration(every ?? '0s');
    return input ? Array.from({ length: repeat ?? 1 }, (_, index) => ({ ...input, at: first + index * apart })) : [];
  }

  #action(action: TestAction['action'], written: Written['events'][number], site: Site): TestAction {
    const { [action]: route = '', ...others } = written;
    for (const key of Object.keys(others)) this.#complain(site, key, `"${key}" does nothing beside "${action}"`);
    const exists = this.#exists('route', route, site, action);
    if (exists && action === 'run' && !findNode(this.#graph, 'route', route)?.wake?.mode)
      this.#complain(site, 'run', `Nothing waits for a run on "${route}"`, 'Only a batch or digest route can be run.');
    return { at: 0, action, route };
  }

  #event(
    { file, caused_by: causedBy, hops, ...written }: Written['events'][number],
    site: Site,
  ): TestInput | undefined {
    const input = file === undefined ? {} : this.#report.attempt(site, ['file'], () => this.#json(file, site));
    if (input === undefined) return undefined;
    const source = written.source ?? (isObject(input) && 'payload' in input ? input.source : undefined);
    if (typeof source !== 'string') {
      this.#report.add(site, { code: 'missing-key', message: 'An event needs "source"' });
      return undefined;
    }
    if (source !== SYSTEM_SOURCE) this.#exists('source', source, site, written.source ? 'source' : 'file');
    if (causedBy !== undefined) this.#exists('route', causedBy, site, 'caused_by');
    const platform = findNode(this.#graph, 'source', source)?.plugin ?? 'orgloop';
    const given = file === undefined ? { payload: {} } : input;
    const base = this.#report.attempt(site, ['file'], () => emissionOf(given, platform));
    if (!base) return undefined;
    const { type = base.type, provenance, payload = base.payload } = written;
    const emission = { ...base, type, provenance: { ...base.provenance, ...provenance }, payload };
    return { at: 0, source, emission, causedBy, hops: hops ?? (causedBy === undefined ? 0 : 1) };
  }

  #json(written: string, { file }: Site): unknown {
    const text = readText(this.#files, findPath(this.#files, this.#home, file, written), LIMITS.bodyBytes);
    return parseJsonFile(text, written);
  }

  #expectation({ at, ...written }: Written['expect'][number], site: Site): Expectation {
    if (written.route === undefined && written.actor === undefined)
      this.#report.add(site, { code: 'missing-key', message: 'An expectation needs "route" or "actor"' });
    for (const kind of ['route', 'actor'] as const) {
      const name = written[kind];
      if (name !== undefined) this.#exists(kind, name, site, kind);
    }
    const woken = findNode(this.#graph, 'route', written.route ?? '')?.then.actor;
    if (woken !== undefined && (written.actor ?? woken) !== woken && written.wakes === 0)
      this.#complain(site, 'actor', `This cannot fail, since "${written.route}" wakes "${woken}"`);
    return { ...written, at: at === undefined ? undefined : parseDuration(at) };
  }

  /** A misspelt name must not pass as `wakes: 0`. */
  #exists(kind: Kind, name: string, site: Site, key: string): boolean {
    if (findNode(this.#graph, kind, name)) return true;
    const names = nodesOf(this.#graph, kind).map((spec) => spec.name);
    const message = `No ${kind} is named "${name}"`;
    this.#report.add(site, { path: [key], code: `unknown-${kind}`, message, help: didYouMean(name, names) });
    return false;
  }

  #complain(site: Site, key: string, message: string, help?: string): void {
    this.#report.add(site, { path: [key], code: 'bad-test', message, help });
  }
}
