import { oneLine } from '../base/text';
import type { Scaffolded } from '../services/init';
import type { View } from './view';

/** A longer command gets its comment on the line above, where it pushes no other off the terminal. */
const LONGEST_ALIGNED = 40;

export const scaffoldView: View<Scaffolded> = {
  text({ files, steps, commands }, style) {
    const labels = { created: style.green('Created'), updated: style.yellow('Updated') };
    const column = Math.max(...commands.map(({ run }) => (run.length > LONGEST_ALIGNED ? 0 : run.length)));
    const rows = commands.flatMap(({ run, why }) => {
      const comment = why && style.dim(`# ${why}`);
      return run.length > column && why
        ? [comment, oneLine(run)]
        : `${oneLine(run).padEnd(column)}  ${comment}`.trimEnd();
    });
    return [
      ...files.map(({ path, action }) => `${labels[action]} ${oneLine(path)}`),
      '',
      style.bold('Next:'),
      ...steps.map((step) => `  ${step}.`),
      ...rows.map((row) => `  ${row}`),
    ].join('\n');
  },
};
