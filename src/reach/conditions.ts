// A `when` as a formula. Each test is the engine's own.
import { type Condition, conditionsOf, type Glob, holds, isAboutKind, namesTools } from '../engine/conditions';
import type { OrgEvent } from '../graph/event';
import type { RouteSpec } from '../graph/specs';
import { all, any, type Formula } from '../sdk/meaning/formula';
import type { ValueTest } from '../sdk/meaning/value-tests';
import type { View } from '../sdk/meaning/view';
import { hasVariable, standIn, type Variables } from './variables';

/** With stand-in values for its variables. */
export function conditionsIn(when: RouteSpec['when']): Condition[] {
  return conditionsOf(standIn(when), when);
}

export function meets(conditions: readonly Condition[], view: View, variables: Variables): Formula {
  return all(
    conditions.map((condition) => {
      const { path, wanted, values } = condition;
      const passes = (tests: ValueTest[]): Formula => any(tests.map((test) => view.test(path, test)));
      if (!hasVariable(wanted)) return passes([...valueTests(values), ...condition.globs.map(globTest)]);
      // Each value stands alone, so that a variable among them leaves the others exact.
      return any(
        wanted.map((written) => {
          const [alone] = conditionsIn({ source: [], filter: { value: written } });
          return variables.test(view, path, { exactly: written }, passes(valueTests((alone as Condition).values)));
        }),
      );
    }),
  );
}

export function takesTools(conditions: readonly Condition[], variables: Variables): Formula {
  if (namesTools(conditions.filter(({ wanted }) => !hasVariable(wanted)))) return true;
  const kinds = conditions.filter(isAboutKind).flatMap(({ wanted }) => wanted.filter(hasVariable));
  return any(kinds.map((kind) => variables.statement({ namesTools: kind }, String(standIn(kind)).startsWith('tool'))));
}

function valueTests(values: ReadonlySet<unknown>): ValueTest[] {
  if (values.size === 0) return [];
  const listed = [...values];
  return [{ key: `one of ${JSON.stringify(listed)}`, values: listed, holds: onValue(values, []) }];
}

function globTest(glob: Glob): ValueTest {
  const { pattern } = glob;
  const source = (): string => `^(?=[^])${glob.regex().source}`;
  const guess = pattern
    .replace(/\{([^,}]*)[^}]*\}|\[(.)[^\]]*\]/g, '$1$2')
    .replace(/\*+/g, 'other')
    .replaceAll('?', 'x');
  return {
    key: `glob ${pattern}`,
    holds: onValue(new Set(), [glob]),
    pattern: {
      expression: () => ({ source: source(), flags: '' }),
      guesses: [pattern.startsWith('!') ? 'other' : guess],
    },
  };
}

/** With an empty path, the engine tests the value that it is given. */
function onValue(values: ReadonlySet<unknown>, globs: Glob[]): ValueTest['holds'] {
  const condition: Condition = { rule: [], path: [], wanted: [], values, globs };
  return (value) => holds(condition, value as OrgEvent);
}
