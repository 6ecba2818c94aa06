import { type ReactElement, useEffect, useState } from 'react';
import { counted } from '../../base/text';
import { table } from '../layout/table';
import { type Ending, Lines, style, useSize, useSpinner } from './kit';

export interface Task {
  title: string;
  state: 'waiting' | 'running' | 'ok' | 'warning' | 'error';
  note?: string;
}

/** Work that says, as it goes, how its tasks stand. A `note` takes the place of their count. */
export type Tracked<Result> = (report: (tasks: Task[], note?: string) => void) => Promise<Result>;

const MARKS = { waiting: style.dim('○'), ok: style.green('✓'), warning: style.yellow('!'), error: style.red('✗') };

/** Which tasks to show first when not all fit. */
const URGENCY = ['error', 'running', 'warning', 'waiting', 'ok'] as const;

export function Progress<Result>({
  title,
  work,
  ending,
}: {
  title: string;
  work: Tracked<Result>;
  ending: Ending<Result>;
}): ReactElement {
  const [[tasks, remark], setReport] = useState<[Task[], string?]>([[]]);
  const spinner = useSpinner();
  const { rows } = useSize();
  useEffect(() => void work((...report) => setReport(report)).then(ending.done, ending.fail), [work, ending]);

  const isOpen = ({ state }: Task): boolean => state === 'running' || state === 'waiting';
  const listRows = Math.max(1, rows - 3);
  const fits = tasks.length <= listRows;
  const shown = fits
    ? tasks
    : URGENCY.flatMap((each) => tasks.filter(({ state }) => state === each)).slice(0, listRows - 1);
  const rest = fits ? [] : [style.dim(`  and ${counted(tasks.length - shown.length, 'more', 'more')}`)];
  const lines = shown.map(({ title: name, state, note = '' }) => [
    `${state === 'running' ? spinner : MARKS[state]} ${name}`,
    note && style.dim(note),
  ]);
  const count = style.dim(remark ?? `${tasks.length - tasks.filter(isOpen).length} of ${tasks.length}`);
  return <Lines lines={[`${style.bold(title)}  ${count}`, ...table(lines, '  '), ...rest]} />;
}
