// Says once what holds for all instances of a module, and names the instances for what does not.
import { groupBy } from '../../base/collections';
import { counted } from '../../base/text';
import { inert, listed, type PlanLine } from './lines';

/** What is said of one instance about one matter, such as a field with the diff below it. */
export interface Statement {
  instance: string;
  lines: PlanLine[];
}

export const MAX_NAMED_INSTANCES = 100;

/** The entries of a `for_each` go by the module's name, so `route.team.*.outage` stands for "6 teams". */
export function countedInstances(pattern: string, count: number): string {
  const name = /^\w+\.([a-z]+)\.\*\.[^.]+$/.exec(pattern)?.[1];
  const takesPlainPlural = name !== undefined && !/(?:[sxyz]|[cs]h|ing)$/.test(name);
  return counted(count, takesPlainPlural ? name : 'instance');
}

/** The statements are all about one matter. `total` counts the instances, with those of which nothing is said. */
export function mergeStatements(statements: readonly Statement[], total: number): PlanLine[] {
  const textOf = (lines: PlanLine[]): string => lines.map(({ mark, text }) => mark + text).join('\n');
  const asWritten = groupBy(statements, ({ lines }) => textOf(lines));
  const general = groupBy(statements, (statement) => textOf(withoutInstance(statement)));
  const variants = general.size < asWritten.size ? general : asWritten;
  return [...variants.values()].flatMap((alike) => {
    const first = alike[0] as Statement;
    const [head, ...rest] = variants === general && alike.length > 1 ? withoutInstance(first) : first.lines;
    if (!head) return [];
    if (alike.length === total) return [head, ...rest];
    const instances = alike.map(({ instance }) => instance).sort();
    return [{ ...head, text: `${head.text} (in ${inert(listed(instances, MAX_NAMED_INSTANCES))})` }, ...rest];
  });
}

/** Names and inputs often hold the instance's own name, as `team.web.alerts` and `#web` do. */
function withoutInstance({ instance, lines }: Statement): PlanLine[] {
  const parts = new Set(instance.split('.'));
  const replace = (word: string): string => (parts.has(word) ? '<instance>' : word);
  return lines.map((line) => ({ ...line, text: line.text.replace(/[\w-]+/g, replace) }));
}
