import { describeValue } from '../../base/describe';
import { type Path, readPath, splitPath } from '../../base/dot-path';
import { stringifyJson } from '../../base/json';
import { oneLine } from '../../base/text';
import type { FilterConfig } from '../../generated/transform-filter';
import type { OrgEvent } from '../../graph/event';
import type { Transform, TransformSetup, Verdict } from '../../sdk/transform';
import { compilePattern, type Matcher } from './pattern';

interface Condition {
  field: string;
  path: Path;
  /** The pattern as the YAML has it. */
  wanted: string;
  matches: Matcher;
}

const PASS: Verdict = { action: 'pass' };
const LONGEST_PATTERN = 160;

export async function createFilter(config: FilterConfig, { written }: TransformSetup): Promise<Transform> {
  const exclude = await compileConditions(config.exclude, written.exclude);
  const match = await compileConditions(config.match, written.match);
  const matchAny = config.match_any && (await compileConditions(config.match_any, written.match_any));
  const jq = config.jq?.trim() ? new (await import('./jq-filter')).JqFilter(config.jq, String(written.jq)) : undefined;

  function objection(event: OrgEvent): string | undefined {
    const holds = ({ path, matches }: Condition): boolean => matches(readPath(event, path));
    const actual = ({ field, path }: Condition): string => `${field} is ${describeValue(readPath(event, path))}`;
    const unmet = (condition: Condition): string => `${actual(condition)}, wanted ${condition.wanted}`;

    const excluded = exclude.find(holds);
    if (excluded) return `exclude: ${actual(excluded)}, which matches ${excluded.wanted}`;
    const failed = match.find((condition) => !holds(condition));
    if (failed) return `match: ${unmet(failed)}`;
    if (matchAny && !matchAny.some(holds)) return `match_any: ${matchAny.map(unmet).join('; ') || 'it is empty'}`;
    return undefined;
  }

  return {
    get slow() {
      return jq?.slow ?? false;
    },
    apply(event) {
      const reason = objection(event);
      return reason ? { action: 'drop', reason } : (jq?.apply(event) ?? PASS);
    },
  };
}

function compileConditions(patterns: Record<string, unknown> = {}, written: unknown): Promise<Condition[]> {
  return Promise.all(
    Object.entries(patterns).map(async ([field, pattern]) => {
      const asWritten = readPath(written, [field]);
      return {
        field,
        path: splitPath(field),
        wanted: oneLine(
          typeof asWritten === 'string' ? `"${asWritten}"` : stringifyJson(asWritten ?? null),
          LONGEST_PATTERN,
        ),
        matches: await compilePattern(pattern, asWritten),
      };
    }),
  );
}
