import * as Args from '@oclif/core/args';
import * as Flags from '@oclif/core/flags';
import type { DecisionRequest } from '../control/api';
import { decideApproval } from '../services/queue/approval';
import { approvalRequestView, decisionView } from '../views/queue/approval';
import { BaseCommand } from './base';
import { messageFlag } from './flags';

export const decisionArgs = {
  id: Args.string({ required: true, description: 'The id of the wake, or of one of its events' }),
};

export const decisionFlags = {
  yes: Flags.boolean({ char: 'y', summary: 'Do not ask on a terminal' }),
  'dry-run': Flags.boolean({ summary: 'Only show what the actor would be told', exclusive: ['yes'] }),
  message: messageFlag,
};

/** What `approve` and `reject` share. */
export abstract class DecidingCommand extends BaseCommand {
  protected async decide(
    wanted: Omit<DecisionRequest, 'shown'>,
    flags: { yes?: boolean; 'dry-run'?: boolean },
  ): Promise<void> {
    const { json, quiet } = this.globals;
    const asks = !flags.yes && !json && !quiet && process.stdin.isTTY && process.stdout.isTTY;
    const result = await decideApproval(this.host, wanted, async (review) => {
      if (!json && !quiet) await this.print(review, approvalRequestView);
      if (flags['dry-run']) return false;
      return !asks || this.agrees(wanted.verdict === 'approved' ? 'Approve it?' : 'Reject it?');
    });
    await this.show(result, decisionView);
  }
}
