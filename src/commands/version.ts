import { versionView } from '../views/cli/version';
import { BaseCommand } from './base';

export default class VersionCommand extends BaseCommand {
  static override summary = 'Show the versions of orgloop and Node';
  static override examples = ['orgloop version --json'];

  async run(): Promise<void> {
    await this.parse(VersionCommand);
    const platform = `${process.platform} ${process.arch}`;
    await this.show({ orgloop: this.host.version, node: process.version, platform }, versionView);
  }
}
