import * as Flags from '@oclif/core/flags';
import { topologyOf } from '../services/routes';
import { routesView } from '../views/routes';
import { dotView, mermaidView } from '../views/routes-drawn';
import { BaseCommand } from './base';

const VIEWS = { table: routesView, mermaid: mermaidView, dot: dotView };

export default class RoutesCommand extends BaseCommand {
  static override summary = 'Show which events wake which actors, and the loops between them';
  static override examples = [
    'orgloop routes --actor engineering',
    'orgloop routes --format dot | dot -Tsvg > routes.svg',
  ];
  static override flags = {
    format: Flags.option({ summary: 'How to draw them', options: ['table', 'mermaid', 'dot'] as const })(),
    source: Flags.string({ summary: 'Only the routes from this source', helpValue: '<id>' }),
    actor: Flags.string({ summary: 'Only the routes to this actor', helpValue: '<id>' }),
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(RoutesCommand);
    await this.show(await topologyOf(this.host, flags), VIEWS[flags.format ?? 'table']);
  }
}
