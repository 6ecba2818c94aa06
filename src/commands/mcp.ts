import { serveMcp } from '../services/mcp/serve';
import { BaseCommand } from './base';

export default class McpCommand extends BaseCommand {
  static override summary = "Give a run's agent the tools emit, inbox_drain, status and why";
  static override description =
    'An MCP server on standard input and output. The presets of exec attach it to each run, with a token that ends with that run.';
  static override examples = ['orgloop mcp'];

  protected override readonly expectsScreens = false;

  async run(): Promise<void> {
    await this.parse(McpCommand);
    await serveMcp(this.host);
  }
}
