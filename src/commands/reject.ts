import { DecidingCommand, decisionArgs, decisionFlags } from './deciding';

export default class RejectCommand extends DecidingCommand {
  static override summary = 'Show what a wake that waits for approval would tell its actor, and discard it';
  static override description = 'On a terminal it asks first. No event of the wake reaches the actor.';
  static override examples = ['orgloop reject wak_01k3f7x2m9q4r8t5 -m "asks for the deploy key"'];
  static override args = decisionArgs;
  static override flags = decisionFlags;

  async run(): Promise<void> {
    const { args, flags } = await this.parse(RejectCommand);
    await this.decide({ id: args.id, verdict: 'rejected' }, flags);
  }
}
