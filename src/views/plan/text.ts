import { counted } from '../../base/text';
import type { Plan } from '../../plan/plan';
import { type Block, card, code, labelled, notice, spaced } from '../layout/blocks';
import type { Style } from '../layout/view';
import { changeEntries } from './changes';
import { NEW_VARIABLES_TITLE, newVariableLines, WAKE_LIMITS_TITLE, wakeLimitLines } from './cost';
import {
  baselineText,
  isEmpty,
  type Mark,
  type PlanLine,
  SUGGESTION,
  suggestionLines,
  verdict,
  warningText,
} from './lines';
import { REACH_TITLE, reachEntries, sameReach } from './reach';
import { replayHeadline, replayLines } from './replay';
import { riskEntries, riskSentence } from './risks';

const MAX_LISTED = 20;
const COLOURS = { '+': 'green', '-': 'red', '~': 'yellow', '>': 'cyan', ' ': 'dim' } as const satisfies Record<
  Mark,
  keyof Style
>;
const TONES = { '+': 'success', '-': 'error', '~': 'warning', '>': 'info', ' ': 'info' } as const;

/** The summary comes last, where a terminal leaves it in view. */
export function planBlocks(plan: Plan, style: Style): Block[] {
  return spaced([
    [baselineText(plan)],
    sameReach(plan),
    reachBlocks(plan, style),
    ...changeSections(plan, style),
    titledList(WAKE_LIMITS_TITLE, wakeLimitLines(plan, '  '), style),
    titledList(NEW_VARIABLES_TITLE, newVariableLines(plan, '  '), style),
    warningBlocks(plan),
    labelled('info', 'Replay', plan.replay ? [replayHeadline(plan.replay)] : []),
    plan.replay ? replayLines(plan.replay) : [],
    plan.suggestions.length > 0 ? [SUGGESTION, code(suggestionLines(plan))] : [],
    riskBlocks(plan),
    isEmpty(plan) && plan.risks.length === 0
      ? [notice('success', [style.green('No changes.')], 'plan')]
      : labelled('info', 'Plan', [style.bold(`${verdict(plan)}.`)]),
  ]);
}

export function riskBlocks(plan: Plan): Block[] {
  const { open, accepted } = riskEntries(plan);
  return [
    ...labelled('info', 'Accepted risk', accepted.map(riskSentence)),
    ...labelled('error', 'Risk', open.map(riskSentence)),
  ];
}

export function warningBlocks({ warnings }: Plan): Block[] {
  const more = warnings.length - MAX_LISTED;
  const shown = labelled('warning', 'Warning', warnings.slice(0, MAX_LISTED).map(warningText));
  return more > 0 ? [...shown, `… and ${counted(more, 'more warning')}: see --json.`] : shown;
}

function reachBlocks(plan: Plan, style: Style): Block[] {
  const entries = reachEntries(plan);
  if (entries.length === 0) return [];
  const shown = entries.slice(0, MAX_LISTED);
  const width = Math.max(...shown.map(({ pair }) => pair.length));
  const lines = shown.flatMap(({ pair, verdict, lines }) => [
    `  ${style.bold(pair.padEnd(width))}   ${verdict}`,
    ...lines.map((line) => paintLine(line, style)),
  ]);
  if (entries.length > shown.length) lines.push(`  … and ${entries.length - shown.length} more: see --json.`);
  return [card('info', [style.bold(REACH_TITLE), ...lines])];
}

function titledList(title: string, lines: string[], style: Style): Block[] {
  if (lines.length === 0) return [];
  const more = lines.length > MAX_LISTED ? [`  … and ${lines.length - MAX_LISTED} more: see --json.`] : [];
  return [style.bold(title), ...lines.slice(0, MAX_LISTED), ...more];
}

function changeSections(plan: Plan, style: Style): Block[][] {
  const headlines: string[] = [];
  const cards: Block[][] = [];
  for (const { terse, lines } of changeEntries(plan)) {
    const head = lines[0] as PlanLine;
    if (terse) headlines.push(`${style.green('+')} ${head.text}`);
    else cards.push([planCard(lines, style)]);
  }
  if (headlines.length === 0) return cards;
  headlines.push(style.dim('With this many added routes, only --json lists their fields.'));
  return [[card('success', headlines)], ...cards];
}

/** The lines about one node, set apart in the colour of the first. */
function planCard(lines: readonly PlanLine[], style: Style): Block {
  const painted = lines.map((line) => paintLine(line, style));
  return card(TONES[lines[0]?.mark ?? ' '], painted);
}

function paintLine({ mark, depth, text }: PlanLine, style: Style): string {
  const colour = style[COLOURS[mark]];
  if (depth === 0) return `${colour(mark)} ${style.bold(text)}`;
  // The gutter keeps a prompt's line from starting a line of a CI log, where `::` would make it a command.
  if (depth === 2) return `      ${style.dim('│')} ${colour(`${mark} ${text}`)}`;
  return mark === ' ' ? `    ${style.cyan(text)}` : `    ${colour(mark)} ${text}`;
}
