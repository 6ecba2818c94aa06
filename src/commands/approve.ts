import { DecidingCommand, decisionArgs, decisionFlags } from './deciding';

export default class ApproveCommand extends DecidingCommand {
  static override summary = 'Show what a wake that waits for approval would tell its actor, and let it start';
  static override description =
    'On a terminal it asks first. "orgloop queue list --state unapproved" lists the wakes that wait.';
  static override examples = ['orgloop approve wak_01k3f7x2m9q4r8t5', 'orgloop approve wak_01k3f7x2m9q4r8t5 --dry-run'];
  static override args = decisionArgs;
  static override flags = decisionFlags;

  async run(): Promise<void> {
    const { args, flags } = await this.parse(ApproveCommand);
    await this.decide({ id: args.id, verdict: 'approved' }, flags);
  }
}
