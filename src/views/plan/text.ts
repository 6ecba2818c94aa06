import { counted } from '../../base/text';
import type { Plan } from '../../plan/plan';
import { type Block, card, code, labelled, notice, spaced } from '../layout/blocks';
import type { Style } from '../layout/view';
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
const TONES = { '+': 'success', '-': 'error', '~': 'warning', '>': 'info', ' ': 'info' } as const;

/** The summary comes last, where a terminal leaves it in view. */
export function planBlocks(plan: Plan, style: Style): Block[] {
  return spaced([
    [baselineText(plan.baseline)],
    ...changeSections(plan, style),
    warningBlocks(plan),
    labelled('info', 'Replay', plan.replay ? [replayHeadline(plan.replay)] : []),
    plan.replay ? replayLines(plan.replay) : [],
    plan.suggestions.length > 0 ? [SUGGESTION, code(['moved:', ...suggestionLines(plan)])] : [],
    riskBlocks(plan),
    isEmpty(plan) && plan.risks.length === 0
      ? [notice('success', [style.green('No changes.')], 'plan')]
      : labelled('info', 'Plan', [style.bold(`${verdict(plan)}.`)]),
  ]);
}

export function riskBlocks({ risks }: Plan): Block[] {
  return labelled('error', 'Risk', risks.map(riskText));
}

export function warningBlocks({ warnings }: Plan): Block[] {
  const more = warnings.length - MAX_WARNINGS;
  const shown = labelled('warning', 'Warning', warnings.slice(0, MAX_WARNINGS).map(warningText));
  return more > 0 ? [...shown, `… and ${counted(more, 'more warning')}: see --json.`] : shown;
}

function changeSections(plan: Plan, style: Style): Block[][] {
  const cardOf = (mark: Mark, lines: string[]): Block[] => (lines.length > 0 ? [card(TONES[mark], lines)] : []);
  const painted = (lines: Line[]): Block[] =>
    cardOf(
      lines[0]?.mark ?? ' ',
      lines.map((line) => paintLine(line, style)),
    );
  const brief: string[] = [];
  const detailed = [painted(settingsLines(plan))];
  for (const change of plan.changes) {
    if (change.terse) brief.push(`${style.green('+')} ${headline(change)}`);
    else detailed.push(painted(changeLines(change)));
  }
  if (brief.length > 0) brief.push(style.dim('With this many added routes, only --json lists their fields.'));
  return [cardOf('+', brief), ...detailed];
}

function paintLine({ mark, depth, text }: Line, style: Style): string {
  const colour = style[COLOURS[mark]];
  if (depth === 0) return `${colour(mark)} ${style.bold(text)}`;
  // The gutter keeps a prompt's line from starting a line of a CI log, where `::` would make it a command.
  if (depth === 2) return `      ${style.dim('│')} ${colour(`${mark} ${text}`)}`;
  return mark === ' ' ? `    ${style.cyan(text)}` : `    ${colour(mark)} ${text}`;
}
