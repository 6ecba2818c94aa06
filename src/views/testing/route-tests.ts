import { groupBy } from '../../base/collections';
import { stringifyJson } from '../../base/json';
import { counted, oneLine, visible } from '../../base/text';
import { formatDuration } from '../../base/units';
import type { TestResult, TestRun } from '../../services/testing/route-tests';
import { type Block, branch, notice, remark, section } from '../layout/blocks';
import { onlyIn } from '../layout/environments';
import type { View } from '../layout/view';
import { inert } from '../plan/lines';
import { worded } from '../reasons';
import { describeResult } from './route-result';

type Skipped = TestRun['skipped'][number];
type Failure = TestResult['failures'][number];

export const testRunView: View<TestRun> = {
  report({ passed, failed, tests, skipped }, style) {
    if (tests.length + skipped.length === 0)
      return [remark('info', 'There are no route tests. Write some in tests/*.yaml.')];
    const testBranch = (test: TestResult): Block => {
      const { file, failures } = test;
      const reasons = failures.map((failure) => {
        const [first = '', ...details] = failureLines(file, failure);
        return branch(
          first,
          details.map((line) => branch(line.trimStart())),
        );
      });
      const warnings = warningsOf(test).map((line) => branch(style.yellow(line)));
      return branch(inert(titleOf(test)), [...reasons, ...warnings], {
        mark: failures.length > 0 ? style.red('✗') : style.green('✓'),
        indent: 4,
      });
    };
    const tally = failed > 0 ? `${style.red(`${failed} failed`)}, ${passed} passed` : style.green(`${passed} passed`);
    return [
      ...[...groupBy(tests, ({ file }) => file)].flatMap(([file, own]) => [
        section(inert(file), own.map(testBranch)),
        '',
      ]),
      ...skipped.map((test) => remark('info', inert(`Skipped ${titleOf(test)}: ${skipReason(test)}.`))),
      notice(failed > 0 ? 'error' : 'success', [
        `${counted(tests.length, 'test')}: ${tally}${skipped.length > 0 ? `; ${skipped.length} skipped` : ''}.`,
      ]),
    ];
  },
  json: ({ skipped, ...run }) => ({
    ...run,
    tests: run.tests.map(testJson),
    skipped: skipped.map(({ notEnabled, ...test }) => ({ ...test, not_enabled: notEnabled })),
  }),
};

function titleOf(test: TestResult | Skipped): string {
  return `${test.instance === undefined ? '' : `${test.instance}: `}${test.name}${onlyIn(test)}`;
}

function skipReason({ notEnabled }: Skipped): string {
  return `${notEnabled} is not enabled`;
}

function testJson({ failures, failedSteps, delays, ...test }: TestResult): object {
  return {
    ...test,
    failures: failures.map(({ results, ...failure }) => ({ ...failure, fates: results.map(worded) })),
    delays: delays.map(({ route, limits, lastWakeMs }) => ({ route, reason_codes: limits, last_wake_ms: lastWakeMs })),
    failed_steps: failedSteps.map(({ route, transform, count, action, text }) => ({
      route,
      transform,
      count,
      action,
      reason: text,
    })),
  };
}

function warningsOf({ failedSteps, delays }: TestResult): string[] {
  return [...failedSteps.map(failedStepLine), ...delays.map(delayLine)];
}

const LIMIT_KEYS = { budget: 'its budget', rate: 'its max_rate', spend: "its actor's spend" };

function delayLine({ route, limits, lastWakeMs }: TestResult['delays'][number]): string {
  const keys = limits.map((limit) => LIMIT_KEYS[limit]).join(' and ');
  return inert(
    `${route} waited for ${keys}, and its last wake came at ${formatDuration(lastWakeMs)}. Check that with "at" or "until".`,
  );
}

function failedStepLine({ route, transform, count, action, text }: TestResult['failedSteps'][number]): string {
  return inert(`${transform} failed on ${counted(count, 'event')} of ${route} (on_error: ${action}): ${oneLine(text)}`);
}

function failureLines(file: string, failure: Failure): string[] {
  const { missing, wakes, results, line } = failure;
  const details = [
    ...results.map(({ event, count, route, ...result }) => {
      const which = count > 1 ? `events ${event} to ${event + count - 1}` : `event ${event}`;
      return `${which} on ${route}: ${describeResult(result)}`;
    }),
    ...wakes.map(
      ({ at, route, events, differs }) =>
        `wake at ${formatDuration(at)} on ${route}: ${counted(events, 'event')}${differs ? `; ${differs}` : ''}`,
    ),
  ];
  const shown = missing.length > 0 ? [] : details.map((each) => `  ${each}`);
  return [`${file}:${line}: ${headline(failure)}`, ...shown].map(inert);
}

function headline({ expected, found, missing }: Failure): string {
  const { route, actor, at, match, wakes, events, unapproved } = expected;
  const subject = [route && `route ${route}`, actor && `actor ${actor}`].filter(Boolean).join(' to ');
  if (missing.length > 0) return `${subject} needs a value for ${missing.join(' and ')}: give one under "env"`;
  const holding = (count: number): string => (events === undefined ? '' : ` holding ${counted(count, 'event')}`);
  const wanted = wakes === undefined ? (events === undefined ? 'a wake' : 'wakes') : counted(wakes, 'wake');
  const when = at === undefined ? '' : ` at ${formatDuration(at)}`;
  const what = match ? ` matching ${oneLine(stringifyJson(match))}` : '';
  if (unapproved !== undefined && unapproved !== found.unapproved)
    return `${subject}: expected ${counted(unapproved, 'unapproved wake')}${when}${what}, got ${found.unapproved}`;
  return `${subject}: expected ${wanted}${holding(events ?? 0)}${when}${what}, got ${found.wakes}${holding(found.events)}`;
}

export function junitReport(run: TestRun): string {
  const tests = [...run.tests, ...run.skipped];
  const totals = (all: typeof tests): string => {
    const own = all.filter((test) => 'ms' in test);
    const skipped = all.length > own.length ? ` skipped="${all.length - own.length}"` : '';
    const failures = own.filter((test) => test.failures.length > 0);
    const ms = own.reduce((sum, test) => sum + test.ms, 0);
    return `tests="${all.length}" failures="${failures.length}" errors="0"${skipped} time="${ms / 1000}"`;
  };
  const testCase = (test: TestResult | Skipped): string => {
    const { file } = test;
    const named = `    <testcase name="${xml(titleOf(test))}" classname="${xml(file)}" file="${xml(file)}"`;
    if ('notEnabled' in test) return `${named}><skipped message="${xml(skipReason(test))}"/></testcase>`;
    const { ms, failures } = test;
    const warnings = warningsOf(test);
    const opening = `${named} time="${ms / 1000}"`;
    const text = failures.flatMap((failure) => failureLines(file, failure).map(xml)).join('\n');
    const inner = warnings.length > 0 ? [`<system-err>${warnings.map(xml).join('\n')}</system-err>`] : [];
    if (failures[0]) inner.unshift(`<failure message="${xml(headline(failures[0]))}">${text}</failure>`);
    return inner.length === 0 ? `${opening}/>` : `${opening}>\n      ${inner.join('\n      ')}\n    </testcase>`;
  };
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="orgloop" ${totals(tests)}>`,
    ...[...groupBy(tests, ({ file }) => file)].flatMap(([file, own]) => [
      `  <testsuite name="${xml(file)}" ${totals(own)}>`,
      ...own.map(testCase),
      '  </testsuite>',
    ]),
    '</testsuites>',
  ].join('\n');
}

/** XML cannot hold control characters at all, so they are spelt out. */
function xml(text: string): string {
  return visible(text)
    .replace(/[\ufffe\uffff]/g, '\ufffd')
    .replace(/[<>&"\n]/g, (character) => `&#${character.charCodeAt(0)};`);
}
