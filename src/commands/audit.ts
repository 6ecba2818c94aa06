import { listAuditEntries } from '../services/state/audit';
import { auditView } from '../views/daemon/audit';
import { BaseCommand } from './base';
import { countFlag, durationFlag } from './flags';

export default class AuditCommand extends BaseCommand {
  static override summary = 'List who changed what, newest first';
  static override description =
    'Applies, pauses, changes to queues, approvals, tokens and restores. Retention does not prune them.';
  static override examples = ['orgloop audit', 'orgloop audit --since 7d --json'];
  static override flags = {
    since: durationFlag({ summary: 'Only from this long ago or later' }),
    limit: countFlag({ summary: 'How many; default: 50, or all with --since' }),
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(AuditCommand);
    await this.show(await listAuditEntries(this.host, flags.since, flags.limit), auditView);
  }
}
