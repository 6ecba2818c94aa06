import { listTokens } from '../../services/daemon/tokens';
import { tokenListView } from '../../views/daemon/tokens';
import { BaseCommand } from '../base';

export default class TokenListCommand extends BaseCommand {
  static override summary = 'List the tokens, without their values';
  static override examples = ['orgloop token list'];

  async run(): Promise<void> {
    await this.parse(TokenListCommand);
    await this.show(await listTokens(this.host), tokenListView);
  }
}
