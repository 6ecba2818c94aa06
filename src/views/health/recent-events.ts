import type { EventRecord, OutcomeRecord } from '../../graph/records';
import { eventRow, paintState, stateOf } from '../events/events';
import { shortName, withoutMiddle } from '../layout/names';
import { table, widthOf } from '../layout/table';
import type { Style } from '../layout/view';

/** The widths to try for a route's name, widest first. A source and a kind get two thirds of that. */
const NAME_WIDTHS = [48, 36, 27, 21, 15];
const WORST_FIRST = ['dead', 'run failed', 'held', 'unapproved', 'queued', 'pending', 'waiting'];

/** What became of each event is kept in view. Names give way first, then the kind, then the source. */
export function recentEventLines(
  records: readonly EventRecord[],
  now: number,
  style: Style,
  columns: number,
): string[] {
  const whole = records.map((record) => eventRow(record, now, style));
  const shortened = (nameWidth: number, middleCells: number): string[][] =>
    records.map(({ outcomes }, index) => {
      const [id = '', age = '', source = '', kind = '', outcome = ''] = whole[index] ?? [];
      const width = (nameWidth * 2) / 3;
      const middle = [shortName(source, width), withoutMiddle(kind, width)].slice(0, middleCells);
      return [id, age, ...middle, worstOutcome(outcomes, nameWidth, style) ?? outcome];
    });
  const layouts = [whole, ...NAME_WIDTHS.map((width) => shortened(width, 2)), shortened(18, 1), shortened(18, 0)];
  const tables = layouts.map((rows) => table(rows, '  '));
  return tables.find((lines) => lines.every((line) => widthOf(line) <= columns)) ?? tables.at(-1) ?? [];
}

function worstOutcome(outcomes: readonly OutcomeRecord[], nameWidth: number, style: Style): string | undefined {
  const worst = WORST_FIRST.flatMap((state) => outcomes.filter((each) => stateOf(each) === state))[0] ?? outcomes[0];
  if (!worst) return undefined;
  const others = outcomes.length > 1 ? style.dim(` +${outcomes.length - 1}`) : '';
  return `${shortName(worst.route, nameWidth)} ${paintState(stateOf(worst), style)}${others}`;
}
