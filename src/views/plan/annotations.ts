import { shorten } from '../../base/text';
import type { Address } from '../../graph/address';
import type { Plan } from '../../plan/plan';
import { type Annotation, annotationLine, annotationOf } from '../layout/annotations';
import { baselineText, changeLines, type Line, riskText, settingsLines, verdict } from './lines';
import { replayHeadline, replayLines } from './replay';

/** GitHub keeps ten annotations of each level from a step, and cuts their messages at this length. */
const PER_LEVEL = 10;
const MAX_MESSAGE = 4096;

/** Risks and removals are warnings, and the other changes notices. `folder` is the project's, in the repository. */
export function planAnnotations(plan: Plan, folder: string): string {
  const note = (level: Annotation['level'], title: string, lines: Line[], address?: Address): Annotation => {
    const message = lines.map(({ mark, depth, text }) => `${'  '.repeat(depth)}${mark} ${text}`).join('\n');
    return { level, title, message, place: address && plan.places[address] };
  };
  const removals = plan.changes.filter(({ action }) => action === 'remove').slice(0, PER_LEVEL);
  const others = plan.changes.filter(({ action }) => action !== 'remove').slice(0, PER_LEVEL);
  const warnings = [
    ...plan.risks.map((risk): Annotation => {
      return {
        level: 'warning',
        title: `Risk (${risk.code})`,
        message: riskText(risk),
        place: risk.address && plan.places[risk.address],
      };
    }),
    ...removals.map((change) => note('warning', 'Removed', changeLines(change))),
    ...plan.warnings.map((warning) => ({
      ...annotationOf(warning),
      place: warning.range ?? plan.places[warning.address as Address],
    })),
  ];
  const notices = [
    ...(plan.settings.length > 0 ? [note('notice', 'Plan: change', settingsLines(plan))] : []),
    ...others.map((change) => note('notice', `Plan: ${change.action}`, changeLines(change), change.address)),
  ];
  const shown = [...warnings.slice(0, PER_LEVEL), ...notices.slice(0, PER_LEVEL - 1)];
  const hidden =
    plan.risks.length + plan.warnings.length + plan.changes.length + Math.sign(plan.settings.length) - shown.length;
  const outcome = `${verdict(plan)}. ${baselineText(plan.baseline)}`;
  const replay = plan.replay ? [replayHeadline(plan.replay), ...replayLines(plan.replay)] : [];
  const summary: Annotation = {
    level: 'notice',
    title: 'Plan',
    message: [hidden > 0 ? `${outcome} ${hidden} more annotations did not fit.` : outcome, ...replay].join('\n'),
  };
  return [summary, ...shown]
    .map((each) => annotationLine({ ...each, message: shorten(each.message, MAX_MESSAGE) }, folder))
    .join('\n');
}
