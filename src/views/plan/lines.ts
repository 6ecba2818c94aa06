// What a plan's text, Markdown and annotations share: the form of a line, and the sentences about the plan as a whole.

import { groupBy } from '../../base/collections';
import { counted, shorten, visible } from '../../base/text';
import type { RevisionRecord } from '../../graph/records';
import { moveEntry } from '../../plan/moves';
import type { Action, Baseline, Plan, Summary } from '../../plan/plan';
import { nameText } from '../../plan/renames';
import { onlyIn } from '../layout/environments';
import { utcTime } from '../layout/time';

export type Mark = '+' | '-' | '~' | '>' | ' ';

/** One line about a node, which each format indents and colours in its own way. */
export interface PlanLine {
  mark: Mark;
  /** 0 for a node, 1 for a field or a remark, 2 for a line of a text diff. */
  depth: 0 | 1 | 2;
  /** Safe to print: one line, with nothing that a terminal or a CI runner obeys. */
  text: string;
}

const NOT_PLAIN = /[^ -~→]|##\[/;

/** Config text for one line. GitHub's runner obeys `##[` anywhere in a line of a log. */
export function inert(text: string): string {
  if (!NOT_PLAIN.test(text)) return text;
  return visible(text).replaceAll('\n', '\\n').replaceAll('##[', '##\\u005b');
}

/** `a, b and 3 more`. */
export function listed(names: readonly string[], most: number): string {
  const more = names.length > most ? ` and ${names.length - most} more` : '';
  return `${names.slice(0, most).join(', ')}${more}`;
}

export const DONE = { add: 'added', change: 'changed', move: 'moved', remove: 'removed' } as const;
const TO_DO = { add: 'to add', change: 'to change', move: 'to move', remove: 'to remove' } as const;

/** `1 to add, 0 to change, 2 to remove`, with moves only if there are any. */
export function countsText(summary: Summary, words: Record<Action, string> = TO_DO): string {
  return (Object.entries(words) as [Action, string][])
    .filter(([action]) => action !== 'move' || summary.move > 0)
    .map(([action, word]) => counted(summary[action], word, word))
    .join(', ');
}

/** What the plan compares with, and whose that is. */
export function baselineText(plan: Plan): string {
  return [comparisonText(plan.baseline), ...subjectText(plan)].join(' ');
}

function subjectText({ daemon, environments, patch }: Plan): string[] {
  if (environments) {
    const counts = ({ summary }: (typeof environments)[number]): string =>
      Object.values(summary).some(Boolean) ? countsText(summary) : 'no changes';
    return environments.map((each) => `In ${each.name}: ${counts(each)}.`);
  }
  const { environment } = patch.settings;
  const own =
    environment === undefined || environment === daemon?.environment ? [] : [`This plan is for ${inert(environment)}.`];
  if (!daemon) return own;
  const isNamed = (daemon.project ?? daemon.environment) !== undefined;
  const name = isNamed ? `${inert(shorten(nameText(daemon), 200))}, ` : '';
  return [`Daemon: ${name}${daemon.url ? `at ${inert(daemon.url)}` : 'on this machine'}.`, ...own];
}

function comparisonText(baseline: Baseline): string {
  if (baseline.kind === 'nothing') return 'Nothing has been applied yet.';
  if (baseline.kind === 'history') return revisionText(baseline.revision);
  if (baseline.kind === 'ref') return `Compared with the git ref ${inert(shorten(baseline.ref, 200))}.`;
  if (baseline.kind === 'folder') return `Compared with the folder ${inert(shorten(baseline.path, 200))}.`;
  const revision = `revision ${baseline.serial}`;
  if (baseline.kind === 'file') return `Compared with ${revision} in ${inert(shorten(baseline.path, 200))}.`;
  return baseline.kind === 'daemon'
    ? `Compared with ${revision}, which the daemon is running.`
    : `The daemon is stopped. Compared with ${revision}, the last that was applied.`;
}

export const SUGGESTION =
  'These are removed, and added again under another name. To keep their queues and cursors, add:';

export function suggestionLines({ suggestions }: Plan): string[] {
  return [...groupBy(suggestions, ({ file }) => file)]
    .flatMap(([file, moves]) => [
      ...(file === undefined ? [] : [`# In ${file}`]),
      'moved:',
      ...moves.map((move) => `  - ${moveEntry(move)}`),
    ])
    .map(inert);
}

export function warningText(warning: Plan['warnings'][number]): string {
  const { summary, help, range } = warning;
  return inert(`${range ? `${range.file}:${range.line}: ` : ''}${summary}${onlyIn(warning)}${help ? `. ${help}` : ''}`);
}

/** The counts in a few words. A plan that could not see everything does not claim that nothing changes. */
export function verdict(plan: Plan): string {
  if (!isEmpty(plan)) return countsText(plan.summary);
  return plan.risks.length > 0 ? 'Incomplete, with no changes in what could be compared' : 'No changes';
}

export function isEmpty({ changes, settings }: Plan): boolean {
  return changes.length + settings.length === 0;
}

function revisionText({ serial, at, who, commit, pullRequest, message }: RevisionRecord): string {
  const origin = [
    commit && ` from ${commit}`,
    pullRequest && ` for ${pullRequest}`,
    message && `, saying "${message}"`,
  ];
  return inert(
    `The plan of revision ${serial}, which ${who} applied at ${utcTime(at)} UTC${origin.filter(Boolean).join('')}.`,
  );
}
