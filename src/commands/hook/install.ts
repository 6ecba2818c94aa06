import * as Flags from '@oclif/core/flags';
import { installHook } from '../../services/hook/install';
import { hookEditView } from '../../views/project/hook';
import { BaseCommand } from '../base';
import { agentArg, dirFlag } from './editing';

export default class HookInstallCommand extends BaseCommand {
  static override summary = 'Make a coding agent report its turns to this project';
  static override examples = ['orgloop hook install', 'orgloop hook install codex --dir ~/work/billing --sessions'];
  static override args = { agent: agentArg };
  static override flags = {
    source: Flags.string({ summary: 'The source to report to, if there are several', helpValue: '<id>' }),
    sessions: Flags.boolean({ summary: 'Also report when a session starts and ends', default: false }),
    dir: dirFlag,
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(HookInstallCommand);
    await this.show(await installHook(this.host, { ...args, ...flags }), hookEditView);
  }
}
