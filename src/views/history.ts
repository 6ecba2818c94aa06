import { oneLine } from '../base/text';
import type { RevisionRecord } from '../graph/records';
import { table } from './table';
import type { View } from './view';

export const historyView: View<RevisionRecord[]> = {
  folds: true,
  text(revisions, style) {
    if (revisions.length === 0) return 'Nothing has been applied yet.';
    const rows = revisions.map(({ serial, at, who, commit, summary }) => [
      String(serial),
      new Date(at).toISOString().slice(0, 19).replace('T', ' '),
      oneLine(who, 60),
      oneLine(commit ?? '-', 60),
      oneLine(summary),
    ]);
    return table([['SERIAL', 'TIME (UTC)', 'WHO', 'COMMIT', 'SUMMARY'].map(style.dim), ...rows]).join('\n');
  },
  json: (revisions) => ({
    revisions: revisions.map(({ at, ...revision }) => ({ ...revision, time: new Date(at).toISOString() })),
  }),
};
