import { uninstallHook } from '../../services/hook/install';
import { hookEditView } from '../../views/project/hook';
import { BaseCommand } from '../base';
import { agentArg, dirFlag } from './editing';

export default class HookUninstallCommand extends BaseCommand {
  static override summary = "Take this project's hooks out of a coding agent's settings";
  static override examples = ['orgloop hook uninstall codex'];
  static override args = { agent: agentArg };
  static override flags = { dir: dirFlag };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(HookUninstallCommand);
    await this.show(await uninstallHook(this.host, { ...args, ...flags }), hookEditView);
  }
}
