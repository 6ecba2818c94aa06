import * as Flags from '@oclif/core/flags';
import { followRoutes } from '../services/health/top';
import { routeMapOf } from '../services/project/routes';
import { dotView, mermaidView } from '../views/routes/diagrams';
import { graphView } from '../views/routes/graph';
import { routesView } from '../views/routes/list';
import { loadScreens } from '../views/screens/load';
import { BaseCommand } from './base';

const VIEWS = { table: routesView, mermaid: mermaidView, dot: dotView };

export default class RoutesCommand extends BaseCommand {
  static override summary = 'Show which events wake which actors, and the loops between them';
  static override description =
    'On a terminal it opens a graph to search and browse, with live counts if the daemon runs.';
  static override examples = [
    'orgloop routes --actor engineering',
    'orgloop routes --format dot | dot -Tsvg > routes.svg',
  ];
  static override flags = {
    format: Flags.option({
      summary: 'Print them in this form, even on a terminal',
      options: ['table', 'graph', 'mermaid', 'dot'] as const,
    })(),
    source: Flags.string({ summary: 'Only the routes from this source', helpValue: '<id>' }),
    actor: Flags.string({ summary: 'Only the routes to this actor', helpValue: '<id>' }),
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(RoutesCommand);
    const routeMap = await routeMapOf(this.host, flags);
    if (this.interactive && !flags.format)
      await (await loadScreens()).routes(routeMap, (signal) => followRoutes(this.host, signal));
    const graph = { ...routesView, ...graphView(process.stdout.columns || 100) };
    await this.show(routeMap, { ...VIEWS, graph }[flags.format ?? 'table']);
  }
}
