import { type ReactElement, useEffect, useState } from 'react';
import { table } from '../table';
import { type Ending, Lines, style, useSize, useSpinner } from './kit';

export interface Task {
  title: string;
  state: 'waiting' | 'running' | 'ok' | 'warning' | 'error';
  note?: string;
}

/** Work that says, as it goes, how its tasks stand. */
export type Tracked<Result> = (report: (tasks: Task[]) => void) => Promise<Result>;

const MARKS = { waiting: style.dim('○'), ok: style.green('✓'), warning: style.yellow('!'), error: style.red('✗') };

export function Progress<Result>({
  title,
  work,
  ending,
}: {
  title: string;
  work: Tracked<Result>;
  ending: Ending<Result>;
}): ReactElement {
  const [tasks, setTasks] = useState<Task[]>([]);
  const [spinner, { rows }] = [useSpinner(), useSize()];
  useEffect(() => void work(setTasks).then(ending.done, ending.fail), [work, ending]);

  const isOpen = ({ state }: Task): boolean => state === 'running' || state === 'waiting';
  const room = Math.max(1, rows - 3);
  // When not all fit, those still open matter more.
  const shown =
    tasks.length <= room ? tasks : [...tasks.filter(isOpen), ...tasks.filter((task) => !isOpen(task))].slice(0, room);
  const lines = shown.map(({ title: name, state, note = '' }) => [
    `${state === 'running' ? spinner : MARKS[state]} ${name}`,
    style.dim(note),
  ]);
  const count = style.dim(`${tasks.length - tasks.filter(isOpen).length} of ${tasks.length}`);
  return <Lines lines={[`${style.bold(title)}  ${count}`, ...table(lines, '  ')]} />;
}
