import type { Plan } from '../../plan/plan';
import type { Style } from '../view';
import {
  baselineText,
  changeLines,
  headline,
  isEmpty,
  type Line,
  type Mark,
  riskText,
  SUGGESTION,
  settingsLines,
  suggestionLines,
  verdict,
  warningText,
} from './lines';
import { replayHeadline, replayLines } from './replay';

const MAX_WARNINGS = 20;
const COLOURS = { '+': 'green', '-': 'red', '~': 'yellow', '>': 'cyan', ' ': 'dim' } as const satisfies Record<
  Mark,
  keyof Style
>;

/** The summary comes last, where a terminal leaves it in view. */
export function planText(plan: Plan, style: Style): string {
  const sections = [
    [baselineText(plan.baseline)],
    ...changeSections(plan, style),
    warningLines(plan, style),
    plan.replay ? [`${style.bold('Replay:')} ${replayHeadline(plan.replay)}`] : [],
    plan.replay ? replayLines(plan.replay) : [],
    plan.suggestions.length > 0 ? [SUGGESTION, 'moved:', ...suggestionLines(plan)] : [],
    riskLines(plan, style),
    [
      isEmpty(plan) && plan.risks.length === 0
        ? style.green('No changes.')
        : `${style.bold('Plan:')} ${verdict(plan)}.`,
    ],
  ];
  return sections.flatMap((lines) => (lines.length > 0 ? [lines.join('\n')] : [])).join('\n\n');
}

export function riskLines({ risks }: Plan, style: Style): string[] {
  return risks.map((risk) => `${style.red(style.bold('Risk:'))} ${riskText(risk)}`);
}

export function warningLines({ warnings }: Plan, style: Style): string[] {
  const lines = warnings.slice(0, MAX_WARNINGS).map((warning) => `${style.yellow('Warning:')} ${warningText(warning)}`);
  if (warnings.length > MAX_WARNINGS) lines.push(`… and ${warnings.length - MAX_WARNINGS} more warnings: see --json.`);
  return lines;
}

function changeSections(plan: Plan, style: Style): string[][] {
  const paint = (line: Line): string => paintLine(line, style);
  const brief: string[] = [];
  const detailed = [settingsLines(plan).map(paint)];
  for (const change of plan.changes) {
    if (change.terse) brief.push(`${style.green('+')} ${headline(change)}`);
    else detailed.push(changeLines(change).map(paint));
  }
  if (brief.length > 0) brief.push(style.dim('With this many added routes, only --json lists their fields.'));
  return [brief, ...detailed];
}

function paintLine({ mark, depth, text }: Line, style: Style): string {
  const colour = style[COLOURS[mark]];
  if (depth === 0) return `${colour(mark)} ${style.bold(text)}`;
  // The gutter keeps a prompt's line from starting a line of a CI log, where `::` would make it a command.
  if (depth === 2) return `      ${style.dim('│')} ${colour(`${mark} ${text}`)}`;
  return mark === ' ' ? `    ${style.cyan(text)}` : `    ${colour(mark)} ${text}`;
}
