import { counted, shorten } from '../../base/text';
import type { Change, Plan } from '../../plan/plan';
import { code, fenced, prose, Room } from '../layout/markdown';
import {
  baselineText,
  changeLines,
  headline,
  type Line,
  riskText,
  SUGGESTION,
  settingsLines,
  suggestionLines,
  verdict,
  warningText,
} from './lines';
import { planMermaid } from './mermaid';
import { replayHeadline, replayLines } from './replay';

/** A GitHub comment takes 65,536 characters. The difference is for headings, fences and what a workflow adds. */
const CONTENT_BYTES = 58_000;
const MAX_LINE = 400;

interface Size {
  lines: number;
  width: number;
}

/** Wide first, since a paragraph of a prompt is one line, and its change may be at the end. */
const SIZES: Size[] = [
  { lines: CONTENT_BYTES, width: CONTENT_BYTES },
  { lines: 300, width: 4000 },
  ...[300, 60, 20, 6].map((lines) => ({ lines, width: MAX_LINE })),
];
const ONE_LINE: Size = { lines: 1, width: MAX_LINE };

/** Sections claim room in the order of their importance, and each leaves some for those after it. */
export function planMarkdown(plan: Plan): string {
  const room = new Room(CONTENT_BYTES);
  const omissions: string[] = [];
  const take = <Item>(
    items: readonly Item[],
    share: number,
    noun: string,
    textOf: (item: Item) => string,
  ): string[] => {
    const taken = room.take(items, share, textOf);
    if (taken.length < items.length) omissions.push(counted(items.length - taken.length, noun));
    return taken;
  };
  const bullet = (text: string): string => `- ${prose(shorten(text, MAX_LINE))}`;
  /** In full if they all fit; else with shorter and shorter diffs, down to one line each. */
  const blocks = (all: Line[][], share: number, noun: string): string[] => {
    const fits = (size: Size): boolean =>
      room.fits(
        all.map((lines) => blockOf(lines, size)),
        share,
      );
    const size = SIZES.find(fits) ?? ONE_LINE;
    const cut = all.filter((lines) => lines.length > size.lines || lines.some(({ text }) => text.length > size.width));
    if (cut.length > 0) omissions.push(`details of ${counted(cut.length, noun)}`);
    return take(all, share, noun, (lines) => blockOf(lines, size));
  };
  const having = (...actions: string[]): Change[] => plan.changes.filter(({ action }) => actions.includes(action));

  const removals = blocks(having('remove').map(changeLines), 0.9, 'removal');
  const risks = take(plan.risks, 0.4, 'risk', (risk) => bullet(riskText(risk)));
  const replay = take(plan.replay ? replayLines(plan.replay) : [], 0.3, 'replay line', (line) =>
    shorten(line, MAX_LINE),
  );
  const suggestions = take(suggestionLines(plan), 0.15, 'suggested move', (line) => shorten(line, MAX_LINE));
  const warnings = take(plan.warnings, 0.1, 'warning', (warning) => bullet(warningText(warning)));
  const drawing = planMermaid(plan);
  const picture = take(drawing.length > 0 ? [drawing] : [], 0.4, 'picture', (lines) => fenced('mermaid', lines));
  if (picture.length > 0 && plan.picture.omitted > 0)
    omissions.push(`${counted(plan.picture.omitted, 'route')} of the picture`);
  const changed = [settingsLines(plan), ...having('change', 'move').map(changeLines)].filter(
    ({ length }) => length > 0,
  );
  const changes = blocks(changed, plan.summary.add > 0 ? 0.75 : 1, 'change');
  const crowd = having('add').filter(({ terse }) => terse);
  const detailed = having('add').filter(({ terse }) => !terse);
  const additions = blocks(detailed.map(changeLines), crowd.length > 0 ? 0.75 : 1, 'addition');
  if (crowd.length > 0) omissions.push(`the fields of ${counted(crowd.length, 'added route')}`);
  const routes = take(crowd, 1, 'added route', (change) =>
    blockOf([{ mark: '+', depth: 0, text: headline(change) }], ONE_LINE),
  );

  const section = (items: string[], ...parts: string[]): string[] => (items.length > 0 ? parts : []);
  const folded = (title: string, body: string): string =>
    `<details><summary>${title}</summary>\n\n${body}\n\n</details>`;
  return [
    `## OrgLoop plan: ${verdict(plan).toLowerCase()}`,
    prose(baselineText(plan.baseline)),
    ...section(removals, '### Removed', fenced('diff', removals)),
    ...section(risks, '### Risks', risks.join('\n')),
    ...(plan.replay ? ['### Replay', replayHeadline(plan.replay), ...section(replay, fenced('text', replay))] : []),
    ...section(suggestions, SUGGESTION, fenced('yaml', ['moved:', ...suggestions])),
    ...picture,
    ...section(changes, '### Changed', fenced('diff', changes)),
    ...section([...additions, ...routes], '### Added'),
    ...section(additions, fenced('diff', additions)),
    ...section(routes, folded(counted(crowd.length, 'route'), fenced('diff', routes))),
    ...section(warnings, folded(counted(plan.warnings.length, 'warning'), warnings.join('\n'))),
    ...section(
      omissions,
      `**Left out to fit a comment:** ${omissions.join('; ')}. ${code('orgloop plan --json')} has everything.`,
    ),
  ].join('\n\n');
}

/** A node's lines for a `diff` block, which colours a line by its first character. */
function blockOf(lines: readonly Line[], { lines: length, width }: Size): string {
  const shown = lines.slice(0, length).map(({ mark, depth, text }) => {
    const indent = ['', '    ', '      │ '][depth];
    return `${mark === '~' || mark === '>' ? '!' : mark} ${indent}${shorten(text, width)}`;
  });
  if (lines.length > length && length > 1) shown.push(`      … ${counted(lines.length - length, 'more line')}`);
  return shown.join('\n');
}
