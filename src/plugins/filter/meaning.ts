import { type Path, splitPath } from '../../base/dot-path';
import type { FilterConfig } from '../../generated/transform-filter';
import { referencesIn } from '../../graph/variables';
import { all, any, type Formula, not } from '../../sdk/meaning/formula';
import { regexPattern } from '../../sdk/meaning/regex-pattern';
import type { Meaning, MeaningContext } from '../../sdk/meaning/step';
import { IS_ABSENT, IS_NULL, type ValueTest } from '../../sdk/meaning/value-tests';
import type { View } from '../../sdk/meaning/view';
import { guessesFor } from './jq-guesses';
import { matcherOf, numbersSpelledBy, readPattern } from './pattern';

type Condition = (view: View) => Formula;

export async function meaningOf(config: FilterConfig, context: MeaningContext): Promise<Meaning> {
  const conditionsOf = (patterns: Record<string, unknown> = {}): Promise<Condition[]> =>
    Promise.all(Object.entries(patterns).map(([field, pattern]) => conditionOf(splitPath(field), pattern, context)));
  const exclude = await conditionsOf(config.exclude);
  const match = await conditionsOf(config.match);
  const matchAny = config.match_any && (await conditionsOf(config.match_any));
  const jq = config.jq?.trim();

  return (view) => {
    const on = (conditions: Condition[]): Formula[] => conditions.map((condition) => condition(view));
    const matches = all([not(any(on(exclude))), ...on(match), matchAny ? any(on(matchAny)) : true]);
    if (!jq) return { passes: matches };
    const program = context.opaque(view, { jq });
    return {
      fails: all([matches, program.fails]),
      passes: all([matches, program.passes]),
      view: program.view,
      guesses: guessesFor(jq, view),
    };
  };
}

/** Each member of a list stands alone, so a variable among them leaves the others exact. */
async function conditionOf(path: Path, pattern: unknown, context: MeaningContext): Promise<Condition> {
  const members = [pattern].flat();
  const varies = (member: unknown): boolean => referencesIn(member).length > 0;
  const plain = members.some(varies) ? members.filter((member) => !varies(member)) : pattern;
  const plainTests = await testsOf(context.standIn(plain));
  const variables = await Promise.all(
    members
      .filter(varies)
      .map(async (written) => ({ written, tests: await testsOf(context.standIn(written), written) })),
  );
  return (view) => {
    const passesAny = (tests: ValueTest[]): Formula => any(tests.map((test) => view.test(path, test)));
    return any([
      passesAny(plainTests),
      ...variables.map(({ written, tests }) =>
        context.variableTest(view, path, { pattern: written }, passesAny(tests)),
      ),
    ]);
  };
}

async function testsOf(pattern: unknown, written?: unknown): Promise<ValueTest[]> {
  const { texts, regexes, matchesAbsent } = readPattern(pattern, written);
  const none = { texts: [], regexes: [], matchesAbsent: false };
  const tests: ValueTest[] = [];
  if (texts.length > 0) {
    const key = `reads as ${JSON.stringify(texts.toSorted())}`;
    tests.push({ key, values: [...texts, ...numbersSpelledBy(texts)], holds: await matcherOf({ ...none, texts }) });
  }
  for (const regex of regexes) {
    const holds = await matcherOf({ ...none, regexes: [regex] });
    tests.push({ key: `has ${regex}`, holds, pattern: { ...regexPattern(regex), anyType: true } });
  }
  return matchesAbsent ? [...tests, IS_ABSENT, IS_NULL] : tests;
}
