import { distinct } from '../../base/collections';
import { counted, shorten } from '../../base/text';
import type { Action, Plan } from '../../plan/plan';
import { code, fenced, prose } from '../layout/markdown';
import { changeEntries } from './changes';
import { CommentSpace, MAX_LINE } from './comment-space';
import { NEW_VARIABLES_TITLE, newVariableLines, WAKE_LIMITS_TITLE, wakeLimitLines } from './cost';
import { baselineText, isEmpty, type PlanLine, SUGGESTION, suggestionLines, verdict, warningText } from './lines';
import { planMermaid } from './mermaid';
import { REACH_TITLE, reachEntries, reachLines, sameReach } from './reach';
import { replayHeadline, replayLines } from './replay';
import { type RiskEntry, riskEntries } from './risks';

/** Sections take space in the order of their importance, and each leaves some for those after it. */
export function planMarkdown(plan: Plan, { title = 'OrgLoop plan', space = new CommentSpace() } = {}): string {
  const entries = changeEntries(plan);
  const detailed = (...actions: Action[]): PlanLine[][] =>
    entries.filter(({ action, terse }) => !terse && actions.includes(action)).map(({ lines }) => lines);
  const terse = entries.filter((entry) => entry.terse).map(({ lines }) => lines);
  const { open, accepted } = riskEntries(plan);

  const reach = space.takeDiffs(reachEntries(plan).map(reachLines), 0.25, 'reach difference');
  const removals = space.takeDiffs(detailed('remove'), 0.9, 'removal');
  const risks = space.take(open, 0.4, 'risk', riskBullet);
  const acceptedRisks = space.take(accepted, 0.2, 'accepted risk', riskBullet);
  const limits = space.take(wakeLimitLines(plan), 0.1, 'wake limit', shortLine);
  const variables = space.take(newVariableLines(plan), 0.1, 'new variable', shortLine);
  const replay = space.take(plan.replay ? replayLines(plan.replay) : [], 0.3, 'replay line', shortLine);
  const suggestions = space.take(suggestionLines(plan), 0.15, 'suggested move', shortLine);
  const warnings = space.take(plan.warnings.map(warningText), 0.1, 'warning', bullet);
  const diagram = takeDiagram(plan, space);
  const changes = space.takeDiffs(detailed('change', 'move'), plan.summary.add > 0 ? 0.75 : 1, 'change');
  const additions = space.takeDiffs(detailed('add'), terse.length > 0 ? 0.75 : 1, 'addition');
  const terseRoutes = plan.changes.filter((change) => change.terse).length;
  if (terseRoutes > 0) space.omissions.push(`the fields of ${counted(terseRoutes, 'added route')}`);
  const routes = space.takeHeadlines(terse, 1, 'added route');

  const omissions = `**Left out to fit a comment:** ${space.omissions.join('; ')}. ${code('orgloop plan --json')} has everything.`;
  return [
    `## ${title}: ${verdict(plan).toLowerCase()}`,
    [...findings(plan), ...sameReach(plan).map(prose), prose(baselineText(plan))].join(' '),
    ...ifAny(reach, `### ${REACH_TITLE}`, fenced('diff', reach)),
    ...ifAny(risks, '### Risks', risks.join('\n')),
    ...ifAny(acceptedRisks, '### Accepted risks', acceptedRisks.join('\n')),
    ...ifAny(removals, '### Removed', fenced('diff', removals)),
    ...ifAny(limits, `### ${WAKE_LIMITS_TITLE}`, fenced('text', limits)),
    ...ifAny(variables, `### ${NEW_VARIABLES_TITLE}`, fenced('text', variables)),
    ...(plan.replay ? ['### Replay', replayHeadline(plan.replay), ...ifAny(replay, fenced('text', replay))] : []),
    ...ifAny(suggestions, SUGGESTION, fenced('yaml', suggestions)),
    ...ifAny(changes, '### Changed', fenced('diff', changes)),
    ...ifAny([...additions, ...routes], '### Added'),
    ...ifAny(additions, fenced('diff', additions)),
    ...ifAny(routes, folded(counted(terseRoutes, 'route'), fenced('diff', routes))),
    ...ifAny(diagram, folded('Diagram', diagram.join('\n'))),
    ...ifAny(warnings, folded(counted(plan.warnings.length, 'warning'), warnings.join('\n'))),
    ...ifAny(space.omissions, omissions),
  ].join('\n\n');
}

/** What a reviewer needs to know before reading on, in bold. */
function findings(plan: Plan): string[] {
  if (isEmpty(plan) && plan.risks.length === 0) return [];
  const count = (isAccepted: boolean): number =>
    distinct(plan.risks.filter(({ accepted }) => Boolean(accepted) === isAccepted).map(({ id }) => id)).length;
  const open = count(false) > 0 ? `${counted(count(false), 'risk')} to review` : 'No risks to review';
  return [`**${open}${count(true) > 0 ? `, and ${count(true)} accepted` : ''}.**`];
}

function takeDiagram(plan: Plan, space: CommentSpace): string[] {
  const lines = planMermaid(plan);
  if (lines.length === 0) return [];
  const taken = space.take([lines], 0.4, 'diagram', (each) => fenced('mermaid', each));
  const { omitted } = plan.picture;
  if (taken.length > 0 && omitted > 0) space.omissions.push(`${counted(omitted, 'route')} of the diagram`);
  return taken;
}

/** The id is added after the message has been shortened, since a risk cannot be accepted without it. */
function riskBullet({ id, text, accepted }: RiskEntry): string {
  const reason = accepted ? `. Reason: ${prose(shortLine(accepted.reason))}` : '';
  return `${bullet(text)} (${code(id)})${reason}`;
}

function bullet(text: string): string {
  return `- ${prose(shortLine(text))}`;
}

function shortLine(text: string): string {
  return shorten(text, MAX_LINE);
}

function ifAny(items: readonly string[], ...parts: string[]): string[] {
  return items.length > 0 ? parts : [];
}

function folded(title: string, body: string): string {
  return `<details><summary>${title}</summary>\n\n${body}\n\n</details>`;
}
