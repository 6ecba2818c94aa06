import { oneLine } from '../../base/text';
import type { RevisionRecord } from '../../graph/records';
import { grid, remark } from '../layout/blocks';
import { utcTime } from '../layout/time';
import type { View } from '../layout/view';

export const historyView: View<RevisionRecord[]> = {
  report(revisions, style) {
    if (revisions.length === 0) return [remark('info', 'Nothing has been applied yet.')];
    const rows = revisions.map(({ serial, at, who, commit, summary, message, pullRequest }) => [
      String(serial),
      utcTime(at),
      oneLine(who),
      oneLine(commit ?? '-', 60),
      [oneLine(summary), message && style.cyan(`"${oneLine(message)}"`), pullRequest && oneLine(pullRequest)]
        .filter(Boolean)
        .join(' '),
    ]);
    return [grid(rows, { head: ['SERIAL', 'TIME (UTC)', 'WHO', 'COMMIT', 'SUMMARY'] })];
  },
  json: (revisions) => ({
    revisions: revisions.map(({ at, pullRequest, ...revision }) => ({
      ...revision,
      pull_request: pullRequest,
      time: new Date(at).toISOString(),
    })),
  }),
};
