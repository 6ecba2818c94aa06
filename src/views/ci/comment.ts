// One project's comment on a pull request: its plan, and what its daemons add to that.
import { shorten } from '../../base/text';
import type { Plan } from '../../plan/plan';
import type { DaemonReview, Review } from '../../services/ci/review';
import { failureView } from '../cli/failure';
import { code, fenced, prose } from '../layout/markdown';
import { plainText } from '../layout/plain';
import { styleFor } from '../layout/view';
import { CommentSpace, MAX_LINE } from '../plan/comment-space';
import { inert, isEmpty, listed } from '../plan/lines';
import { planMarkdown } from '../plan/markdown';
import { replayHeadline, replayLines } from '../plan/replay';
import { riskEntries, riskSentence } from '../plan/risks';

/** The part of a comment that all daemons together may take. */
const DAEMONS_SHARE = 0.3;
const MOST_NAMES = 8;

export function reviewComment(folder: string, { plan, daemons }: Review): string {
  const space = new CommentSpace();
  // A pull request that leaves this project alone would say the same of its daemons as every other one.
  const sections = hasNews(plan)
    ? daemons.map((each) => daemonSection(each, plan, space, DAEMONS_SHARE / daemons.length))
    : [];
  return [planMarkdown(plan, { title: titleOf('plan', folder), space }), ...sections].join('\n\n');
}

export function failureComment(folder: string, error: unknown): string {
  const space = new CommentSpace();
  const style = styleFor(false);
  const lines = plainText(failureView.report(error, style), style).split('\n');
  const shown = space.take(lines, 1, 'line', (line) => shorten(line, MAX_LINE));
  const rest = space.omissions.map((omitted) => `The log of the job has ${omitted} more.`);
  return [`## ${titleOf('plan', folder)}: failed`, fenced('text', shown), ...rest].join('\n\n');
}

export function hasNews(plan: Plan): boolean {
  return !isEmpty(plan) || plan.risks.length > 0;
}

/** As in "OrgLoop plan for `ops`". */
export function titleOf(what: string, folder: string): string {
  return folder === '.' ? `OrgLoop ${what}` : `OrgLoop ${what} for ${code(inert(folder))}`;
}

function daemonSection(daemon: DaemonReview, reviewed: Plan, space: CommentSpace, share: number): string {
  const heading = `### On the daemon${daemon.environment ? ` of ${code(daemon.environment)}` : ''}`;
  const sentence = (text: string): string => prose(shorten(inert(text), MAX_LINE));
  if ('problem' in daemon) return `${heading}\n\n**Not checked:** ${sentence(daemon.problem)}`;

  const { replay } = daemon.plan;
  const found = space.take(
    findings(daemon.plan, reviewed),
    share / 2,
    'finding on a daemon',
    (text) => `- ${prose(inert(text))}`,
  );
  const lines = space.take(replay ? replayLines(replay) : [], share / 2, 'replay line', (line) =>
    shorten(line, MAX_LINE),
  );
  return [
    heading,
    found.length > 0 ? found.join('\n') : 'No variable is missing, and an apply would change nothing else.',
    ...(replay ? [`**Replay:** ${replayHeadline(replay)}`] : []),
    ...(lines.length > 0 ? [fenced('text', lines)] : []),
  ].join('\n\n');
}

/** What the plan against a daemon has, and the plan against the target branch does not. */
function findings(live: Plan, reviewed: Plan): string[] {
  const missing = live.warnings.filter(({ code }) => code === 'missing-variable' || code === 'unseen-variable');
  const unread = live.settings.filter(({ path, after }) => path.startsWith('variables') && after !== undefined);
  const reviewedRisks = new Set(reviewed.risks.map(({ id }) => id));
  const risks = riskEntries(live).open.filter(({ id }) => !reviewedRisks.has(id));
  const reviewedFields = new Set(fieldsOf(reviewed).map(({ key }) => key));
  const others = [...new Set(fieldsOf(live).flatMap(({ key, node }) => (reviewedFields.has(key) ? [] : node)))];
  return [
    ...missing.map(({ summary }) => `Missing: ${summary}.`),
    ...unread.map(({ path }) => `Not checked: the daemon reads ${path} only when this is applied.`),
    ...risks.map((risk) => `Risk: ${riskSentence({ ...risk, text: shorten(risk.text, MAX_LINE) })}`),
    ...(others.length > 0
      ? [`It differs from the target branch, so an apply would also change ${listed(others, MOST_NAMES)}.`]
      : []),
  ];
}

/** A key for each thing that a plan changes. */
function fieldsOf({ changes, settings }: Plan): { node: string; key: string }[] {
  return [...changes, { address: 'settings', action: undefined, fields: settings }].flatMap(
    ({ address, action, fields }) => [
      ...(action ? [{ node: address, key: `${address} ${action}` }] : []),
      ...fields.map(({ path }) => ({ node: address, key: `${address} ${action} ${path}` })),
    ],
  );
}
