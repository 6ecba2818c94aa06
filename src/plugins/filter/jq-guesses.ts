// A jq program is opaque to reach, but the fields and values that it names suggest events to run through it.
import { type Path, splitPath } from '../../base/dot-path';
import { all, type Formula } from '../../sdk/meaning/formula';
import { isOneOf } from '../../sdk/meaning/value-tests';
import type { View } from '../../sdk/meaning/view';

const TOKEN = /"([^"\\]*)"|((?:\.[A-Za-z_]\w*)+)|(\d+(?:\.\d+)?)/g;
const FROM_THE_ROOT = /^\.(?:payload|provenance|metadata|type)\b/;

interface Mention {
  path: Path;
  values: unknown[];
}

export function guessesFor(program: string, view: View): Formula[] {
  const mentions = mentionsIn(program);
  const having = ({ path }: Mention, value: unknown): Formula => view.test(path, isOneOf([value]));
  const firstOfEach = mentions.map((mention) => having(mention, mention.values[0]));
  const oneChanged = mentions.flatMap((mention, position) =>
    mention.values.map((value) => all(firstOfEach.with(position, having(mention, value)))),
  );
  const alone = mentions.flatMap((mention) => mention.values.map((value) => having(mention, value)));
  return mentions.length > 1 ? [...oneChanged, ...alone] : alone;
}

/** Each field with the values that follow it in the program, and then some that differ from those. */
function mentionsIn(program: string): Mention[] {
  const mentions: Mention[] = [];
  for (const [, text, field, number] of program.matchAll(TOKEN)) {
    const last = mentions.at(-1);
    if (field && FROM_THE_ROOT.test(field)) mentions.push({ path: splitPath(field.slice(1)), values: [] });
    else if (!last) continue;
    // As in `.payload.labels | any(.name == "urgent")`.
    else if (field && last.values.length === 0) last.path = [...last.path, '0', ...splitPath(field.slice(1))];
    else if (number !== undefined) last.values.push(Number(number) + 1, Number(number), Number(number) - 1);
    else if (text !== undefined) last.values.push(text);
  }
  return mentions.map(({ path, values }) => ({
    path,
    values: values.length > 0 ? [...values, 'other'] : [true, false],
  }));
}
