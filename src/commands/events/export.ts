import { storedRecordings } from '../../services/testing/recordings';
import { BaseCommand, jsonText } from '../base';
import { durationFlag, nameFlag } from '../flags';

export default class EventsExportCommand extends BaseCommand {
  static override summary = 'Print stored events as JSON Lines, oldest first, for plan --replay-file';
  static override description = 'The lines hold whole payloads: keep the file as private as the events are.';
  static override examples = ['orgloop events export --since 7d > events.jsonl'];
  static override flags = {
    since: durationFlag({ summary: 'Only from this long ago or later' }),
    source: nameFlag({ summary: 'Only from this source' }),
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(EventsExportCommand);
    for await (const page of storedRecordings(this.host, { sinceMs: flags.since, source: flags.source })) {
      await this.stream(page.map((recording) => jsonText(recording, 0)).join('\n'));
    }
  }
}
