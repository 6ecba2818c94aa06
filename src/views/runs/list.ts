import { counted } from '../../base/text';
import type { RunList } from '../../services/runs/runs';
import { grid, remark } from '../layout/blocks';
import { relative } from '../layout/time';
import type { View } from '../layout/view';
import { costOf, dollars, durationOf, paintOutcome, placeOf, runJson } from './figures';

export const runListView: View<RunList> = {
  report({ runs, more, now }, style) {
    if (runs.length === 0) return [remark('info', 'No runs.')];
    const rows = runs.map((run) => [
      run.id,
      paintOutcome(run, style),
      costOf(run),
      durationOf(run, now),
      style.dim(relative(run.startedAt, now)),
      placeOf(run),
    ]);
    const total = runs.reduce((sum, { costUsd = 0 }) => sum + costUsd, 0);
    const notes = [
      total > 0 && `${dollars(total)} for ${counted(runs.length, 'run')}.`,
      more && 'There are more; raise --limit.',
    ].filter(Boolean);
    const list = grid(rows, { head: ['ID', 'OUTCOME', 'COST', 'TIME', 'BEGAN', 'ROUTE'] });
    return notes.length > 0 ? [list, style.dim(notes.join(' '))] : [list];
  },
  json: ({ runs }) => runs.map(runJson),
};
