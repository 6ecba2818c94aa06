import { oneLine } from '../base/text';
import type { Scaffolded } from '../services/init';
import { table } from './table';
import type { View } from './view';

export const scaffoldView: View<Scaffolded> = {
  text({ files, steps, commands }, style) {
    const labels = { created: style.green('Created'), updated: style.yellow('Updated') };
    const rows = commands.map(({ run, why }) => [oneLine(run), why && style.dim(`# ${why}`)]);
    return [
      ...files.map(({ path, action }) => `${labels[action]} ${oneLine(path)}`),
      '',
      style.bold('Next:'),
      ...steps.map((step) => `  ${step}.`),
      ...table(rows, '  '),
    ].join('\n');
  },
};
