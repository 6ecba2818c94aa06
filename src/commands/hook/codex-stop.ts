import * as Args from '@oclif/core/args';
import { sendHook } from '../../services/hook/send';
import { BaseCommand } from '../base';
import { reportFlags } from './reporting';

export default class CodexStopCommand extends BaseCommand {
  static override summary = "Report a Codex turn, given its hook's input or the argument of its notify program";
  static override examples = ['orgloop hook codex-stop --config ~/org --source codex < input.json'];
  static override flags = reportFlags('codex');
  static override args = { json: Args.string({ description: 'Default: the standard input' }) };

  async run(): Promise<void> {
    const { flags, args } = await this.parse(CodexStopCommand);
    await sendHook({ ...flags, argument: args.json }, this.host);
  }
}
