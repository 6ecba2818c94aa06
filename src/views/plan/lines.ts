// The wording of a plan, which its text, Markdown and annotations share.
import { stringifyJson } from '../../base/json';
import { counted, shorten, visible } from '../../base/text';
import type { Risk } from '../../graph/risk';
import { moveEntry } from '../../plan/moves';
import type { Action, Baseline, Change, Field, Plan, Summary } from '../../plan/plan';

export type Mark = '+' | '-' | '~' | '>' | ' ';

export interface Line {
  mark: Mark;
  /** 0 for a node, 1 for a field or a remark, 2 for a line of a text diff. */
  depth: 0 | 1 | 2;
  /** Safe to print: one line, with nothing that a terminal or a CI runner obeys. */
  text: string;
}

const MARKS = { add: '+', change: '~', move: '>', remove: '-' } as const satisfies Record<Action, Mark>;

const MAX_NAMED_ROUTES = 8;
const NOT_PLAIN = /[^ -~→]|##\[/;

/** Config text for one line. GitHub's runner obeys `##[` anywhere in a line of a log. */
export function inert(text: string): string {
  if (!NOT_PLAIN.test(text)) return text;
  return visible(text).replaceAll('\n', '\\n').replaceAll('##[', '##\\u005b');
}

export function headline({ address, from, detail }: Change): string {
  return inert(`${address}${from ? ` (moved from ${from})` : ''}  ${detail}`);
}

/** A node's headline and all that the plan says of it. What a removed node held is left to the JSON. */
export function changeLines(change: Change): Line[] {
  const { action, fields, routes, effects } = change;
  const remarks = effects.map(({ message }) => message);
  if (routes.length > 0 && action !== 'add') {
    const more = routes.length > MAX_NAMED_ROUTES ? ` and ${routes.length - MAX_NAMED_ROUTES} more` : '';
    remarks.unshift(
      `Used by ${counted(routes.length, 'route')}: ${routes.slice(0, MAX_NAMED_ROUTES).join(', ')}${more}`,
    );
  }
  return [
    { mark: MARKS[action], depth: 0, text: headline(change) },
    ...(action === 'remove' ? [] : fields.flatMap(fieldLines)),
    ...remarks.map((remark): Line => ({ mark: ' ', depth: 1, text: inert(remark) })),
  ];
}

export function settingsLines({ settings }: Plan): Line[] {
  return settings.length === 0 ? [] : [{ mark: '~', depth: 0, text: 'settings' }, ...settings.flatMap(fieldLines)];
}

function fieldLines(field: Field): Line[] {
  const { path, before, after, variable, diff } = field;
  const mark = variable || (before !== undefined && after !== undefined) ? '~' : after === undefined ? '-' : '+';
  const lines: Line[] = [{ mark, depth: 1, text: inert(`${path}: ${valueText(field)}`) }];
  for (const line of diff ? diff.split('\n') : []) {
    const signed = /^[-+ ]/.test(line);
    lines.push({ mark: signed ? (line[0] as Mark) : ' ', depth: 2, text: inert(signed ? line.slice(1) : line) });
  }
  return lines;
}

function valueText({ path, before, after, variable, sensitive, diff, same_as }: Field): string {
  if (variable) return `${variable} (value changed)`;
  const isFile = path === 'script' || path === 'with.prompt_file';
  if (diff !== undefined && !isFile) return before === undefined ? '(text)' : '(text changed)';
  const [old, now] = [before, after].map((value) =>
    value === '(sensitive)' || value === undefined ? value : stringifyJson(value),
  );

  if (old === undefined || now === undefined) return `${old ?? now}${same_as ? ` (same text as ${same_as})` : ''}`;
  if (old === now && sensitive) return `${now} (value changed)`;
  const text = diff !== undefined || same_as ? ` (text changed${same_as ? `, as shown for ${same_as}` : ''})` : '';
  return old === now ? `${now}${text}` : `${old} → ${now}${text}`;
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

export function riskText({ id, address, message }: Risk): string {
  return inert(`${address ? `${address}: ` : ''}${message} (${id})`);
}

export function baselineText(baseline: Baseline): string {
  if (baseline.kind === 'nothing') return 'Nothing has been applied yet.';
  if (baseline.kind === 'ref') return `Compared with the git ref ${inert(shorten(baseline.ref, 200))}.`;
  const revision = `revision ${baseline.serial}`;
  if (baseline.kind === 'file') return `Compared with ${revision} in ${inert(shorten(baseline.path, 200))}.`;
  return baseline.kind === 'daemon'
    ? `Compared with ${revision}, which the daemon is running.`
    : `The daemon is stopped. Compared with ${revision}, the last that was applied.`;
}

export const SUGGESTION =
  'These are removed, and added again under another name. To keep their queues and cursors, add:';

export function suggestionLines({ suggestions }: Plan): string[] {
  return suggestions.map((move) => inert(`  - ${moveEntry(move)}`));
}

export function warningText({ summary, help, range }: Plan['warnings'][number]): string {
  return inert(`${range ? `${range.file}:${range.line}: ` : ''}${summary}${help ? `. ${help}` : ''}`);
}

/** The counts in a few words. A plan that could not see everything does not claim that nothing changes. */
export function verdict(plan: Plan): string {
  if (!isEmpty(plan)) return countsText(plan.summary);
  return plan.risks.length > 0 ? 'Incomplete, with no changes in what could be compared' : 'No changes';
}

export function isEmpty({ changes, settings }: Plan): boolean {
  return changes.length + settings.length === 0;
}
