import { oneLine } from '../../base/text';
import type { Scaffolded } from '../../services/scaffold/init';
import { code, notice, section } from '../layout/blocks';
import type { View } from '../layout/view';
import { unbroken } from '../layout/wrap';

/** A longer command gets its comment on the line above, where it pushes no other off the terminal. */
const LONGEST_ALIGNED = 40;

export const scaffoldView: View<Scaffolded> = {
  report({ files, steps, commands }, style) {
    const labels = { created: style.green('Created'), updated: style.yellow('Updated') };
    const column = Math.max(...commands.map(({ run }) => (run.length > LONGEST_ALIGNED ? 0 : run.length)));
    const rows = commands.flatMap(({ run, why }) => {
      const comment = why && style.dim(`# ${why}`);
      return run.length > column && why
        ? [comment, oneLine(run)]
        : `${oneLine(run).padEnd(column)}  ${comment}`.trimEnd();
    });
    const written = files.map(({ path, action }) => `${labels[action]} ${unbroken(oneLine(path), style)}`);
    return [
      ...(written.length > 0 ? [notice('success', written)] : []),
      '',
      section('Next:', [...steps.map((step) => `${step}.`), ...(rows.length > 0 ? [code(rows)] : [])]),
    ];
  },
};
