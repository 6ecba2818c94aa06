import { oneLine } from '../../base/text';
import type { RevisionRecord } from '../../graph/records';
import { grid, remark } from '../layout/blocks';
import type { View } from '../layout/view';

export const historyView: View<RevisionRecord[]> = {
  report(revisions) {
    if (revisions.length === 0) return [remark('info', 'Nothing has been applied yet.')];
    const rows = revisions.map(({ serial, at, who, commit, summary }) => [
      String(serial),
      new Date(at).toISOString().slice(0, 19).replace('T', ' '),
      oneLine(who, 60),
      oneLine(commit ?? '-', 60),
      oneLine(summary),
    ]);
    return [grid(rows, { head: ['SERIAL', 'TIME (UTC)', 'WHO', 'COMMIT', 'SUMMARY'] })];
  },
  json: (revisions) => ({
    revisions: revisions.map(({ at, ...revision }) => ({ ...revision, time: new Date(at).toISOString() })),
  }),
};
