import { oneLine } from '../../base/text';
import { type AuditEntry, detailsText } from '../../graph/audit';
import type { AuditList } from '../../services/state/audit';
import { grid, remark } from '../layout/blocks';
import { utcTime } from '../layout/time';
import type { Style, View } from '../layout/view';

export const auditView: View<AuditList> = {
  report({ entries, more }, style) {
    if (entries.length === 0) return [remark('info', 'No change is on record for that time.')];
    const rows = entries.map((entry) => [
      utcTime(entry.at),
      oneLine(entry.who),
      entry.token ?? style.dim('-'),
      entry.action,
      describeChange(entry, style),
    ]);
    const list = grid(rows, { head: ['TIME (UTC)', 'WHO', 'TOKEN', 'ACTION', 'WHAT'] });
    return more ? [list, style.dim('There are earlier entries; raise --limit.')] : [list];
  },
  json: ({ entries, more }) => ({
    entries: entries.map(({ id, at, ...entry }) => ({ id, time: new Date(at).toISOString(), ...entry })),
    more,
  }),
};

function describeChange({ details, message, unfinished }: AuditEntry, style: Style): string {
  return [
    oneLine(detailsText(details)),
    message && style.cyan(`"${oneLine(message)}"`),
    unfinished && style.yellow('(unfinished)'),
  ]
    .filter(Boolean)
    .join(' ');
}
