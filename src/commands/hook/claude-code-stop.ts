import { sendHook } from '../../services/hook/send';
import { BaseCommand } from '../base';
import { reportFlags } from './reporting';

export default class ClaudeCodeStopCommand extends BaseCommand {
  static override summary = "Report a Claude Code turn or session, given its hook's input";
  static override examples = ['orgloop hook claude-code-stop --config ~/org --source claude-code < input.json'];
  static override flags = reportFlags('claude-code');

  async run(): Promise<void> {
    const { flags } = await this.parse(ClaudeCodeStopCommand);
    await sendHook(flags, this.host);
  }
}
