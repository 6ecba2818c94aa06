import * as Flags from '@oclif/core/flags';
import { withRunningProject } from '../services/daemon/elsewhere';
import { RESULTS, readLog } from '../services/events/logs';
import { logBlocks } from '../views/events/log';
import { remark } from '../views/layout/blocks';
import { BaseCommand, jsonText } from './base';
import { countFlag, durationFlag, nameFlag } from './flags';

export default class LogsCommand extends BaseCommand {
  static override summary = 'Show what became of events, step by step';
  static override description = 'It reads the database, so it needs no logger, and works while the daemon is stopped.';
  static override examples = [
    'orgloop logs --follow',
    'orgloop logs --event evt_3f2a9c01d4000007',
    'orgloop logs --result drop --since 1h',
  ];
  static override flags = {
    follow: Flags.boolean({
      char: 'f',
      summary: 'Show the last 50 entries, then new ones as they come (the default on a terminal)',
      allowNo: true,
    }),
    event: Flags.string({ summary: 'An event, trace or wake id', helpValue: '<id>' }),
    source: nameFlag({ summary: 'Only this source' }),
    route: nameFlag({ summary: 'Only this route' }),
    actor: nameFlag({ summary: 'Only this actor' }),
    'event-type': Flags.string({ summary: 'Only events of this type', helpValue: '<type>' }),
    result: Flags.string({
      summary: `${RESULTS.slice(0, -1).join(', ')} or ${RESULTS.at(-1)}`,
      helpValue: '<result>',
    }),
    since: durationFlag({ summary: 'Only events from this long ago or later' }),
    limit: countFlag({ summary: 'Only the last entries' }),
    format: Flags.option({
      summary: 'json gives one entry a line',
      options: ['human', 'json'] as const,
      default: 'human',
    })(),
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(LogsCommand);
    const { follow: asked, format, 'event-type': type, since: sinceMs, ...filters } = flags;
    const follow = asked ?? (Boolean(process.stdout.isTTY) && flags.event === undefined);
    const pages = readLog(await withRunningProject(this.host), { ...filters, type, sinceMs, follow });
    const asArray = this.globals.json && !follow;
    const asJson = this.globals.json || format === 'json';
    let count = 0;
    let isEmpty = true;
    for await (const entries of pages) {
      isEmpty &&= entries.length === 0;
      if (asJson) {
        const lead = (): string => (asArray ? (count++ === 0 ? '[' : ',') : '');
        await this.stream(entries.map((entry) => lead() + jsonText(entry, 0)).join('\n'));
      } else {
        const screen = { now: this.host.clock.now(), columns: process.stdout.columns || 80 };
        await this.stream(await this.drawn(logBlocks(entries, this.style, this.onTerminal ? screen : undefined)));
      }
    }
    if (asArray) await this.write(count === 0 ? '[]' : ']');
    else if (isEmpty && this.onTerminal && !asJson) await this.report([remark('info', 'No entries.')]);
  }
}
