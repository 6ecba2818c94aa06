import { sendHook } from '../../services/hook/send';
import { BaseCommand } from '../base';
import { reportFlags } from './reporting';

export default class ReportCommand extends BaseCommand {
  static override summary = 'Report the start or end of a session of any agent, from a wrapper script';
  static override examples = [
    `echo '{"session_id": "s1", "exit_status": 0}' | orgloop hook report -c ~/org --source pi`,
  ];
  static override flags = reportFlags('coding-agent');

  async run(): Promise<void> {
    const { flags } = await this.parse(ReportCommand);
    await sendHook(flags, this.host);
  }
}
