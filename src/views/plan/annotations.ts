import { shorten } from '../../base/text';
import type { Address } from '../../graph/address';
import type { Plan } from '../../plan/plan';
import { type Annotation, annotationLine, annotationOf } from '../layout/annotations';
import { type ChangeEntry, changeEntries } from './changes';
import { NEW_VARIABLES_TITLE, newVariableLines, WAKE_LIMITS_TITLE, wakeLimitLines } from './cost';
import { baselineText, type PlanLine, verdict } from './lines';
import { REACH_TITLE, reachEntries, reachLines, sameReach } from './reach';
import { replayHeadline, replayLines } from './replay';
import { type RiskEntry, riskEntries, riskSentence } from './risks';

/** GitHub keeps ten annotations of each level from a step, and cuts their messages at this length. */
const PER_LEVEL = 10;
const MAX_MESSAGE = 4096;

/** Risks and removals are warnings, and the other changes notices. `folder` is the project's, in the repository. */
export function planAnnotations(plan: Plan, folder: string): string {
  const placeOf = (address: string | undefined): Annotation['place'] => plan.places[address as Address];
  const ofChange = ({ action, address, lines }: ChangeEntry): Annotation => {
    const message = lines.map(lineText).join('\n');
    if (action === 'remove') return { level: 'warning', title: 'Removed', message };
    return { level: 'notice', title: `Plan: ${action}`, message, place: placeOf(address) };
  };
  const ofRisk = (risk: RiskEntry): Annotation => ({
    level: risk.accepted ? 'notice' : 'warning',
    title: `${risk.accepted ? 'Accepted risk' : 'Risk'} (${risk.code})`,
    message: riskSentence(risk),
    place: placeOf(risk.address),
  });
  const { open, accepted } = riskEntries(plan);
  const all = [
    ...[...open, ...accepted].map(ofRisk),
    ...changeEntries(plan).map(ofChange),
    ...plan.warnings.map((warning) => ({ ...annotationOf(warning), place: warning.range ?? placeOf(warning.address) })),
  ];
  const warnings = all.filter(({ level }) => level === 'warning').slice(0, PER_LEVEL);
  // The summary is a notice too.
  const notices = all.filter(({ level }) => level === 'notice').slice(0, PER_LEVEL - 1);
  const hidden = all.length - warnings.length - notices.length;
  return [summaryOf(plan, hidden), ...warnings, ...notices]
    .map((each) => annotationLine({ ...each, message: shorten(each.message, MAX_MESSAGE) }, folder))
    .join('\n');
}

function lineText({ mark, depth, text }: PlanLine): string {
  return `${'  '.repeat(depth)}${mark} ${text}`;
}

function summaryOf(plan: Plan, hidden: number): Annotation {
  const titled = (title: string, lines: string[]): string[] => (lines.length > 0 ? [`${title}:`, ...lines] : []);
  const outcome = `${verdict(plan)}. ${baselineText(plan)}`;
  const lines = [
    hidden > 0 ? `${outcome} ${hidden} more annotations did not fit.` : outcome,
    ...sameReach(plan),
    ...titled(REACH_TITLE, reachEntries(plan).slice(0, PER_LEVEL).flatMap(reachLines).map(lineText)),
    ...titled(WAKE_LIMITS_TITLE, wakeLimitLines(plan, '  ')),
    ...titled(NEW_VARIABLES_TITLE, newVariableLines(plan, '  ')),
    ...(plan.replay ? [replayHeadline(plan.replay), ...replayLines(plan.replay)] : []),
  ];
  return { level: 'notice', title: 'Plan', message: lines.join('\n') };
}
