import { basename } from 'node:path';
import * as Args from '@oclif/core/args';
import { UserError } from '../base/errors';
import { completionScript, SHELLS } from '../views/cli/completion';
import { BaseCommand } from './base';
import { describeCommands } from './catalog';

export default class CompletionCommand extends BaseCommand {
  static override summary = 'Print a completion script for your shell';
  static override description = 'With --json it describes every command instead.';
  static override examples = [
    'source <(orgloop completion bash)',
    'source <(orgloop completion zsh)',
    'orgloop completion fish | source',
  ];
  static override args = {
    shell: Args.string({ description: 'By default the one that SHELL names', options: [...SHELLS] }),
  };

  async run(): Promise<void> {
    const { args } = await this.parse(CompletionCommand);
    const shell = SHELLS.find((name) => name === (args.shell ?? basename(this.host.env.SHELL ?? '')));
    const shown = describeCommands(this.config).filter(({ hidden }) => !hidden);
    await this.show(shown, {
      text(commands) {
        if (shell) return completionScript(shell, commands);
        throw new UserError('usage', `Name a shell: ${SHELLS.join(', ')}`);
      },
    });
  }
}
