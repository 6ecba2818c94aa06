// A `when` as a formula. Each test is the engine's own.
import {
  type Condition,
  conditionsOf,
  type Glob,
  holds,
  isAboutKind,
  namesTools,
  type Selection,
} from '../engine/conditions';
import type { OrgEvent } from '../graph/event';
import { all, any, type Formula } from '../sdk/meaning/formula';
import type { ValueTest } from '../sdk/meaning/value-tests';
import type { View } from '../sdk/meaning/view';
import { hasVariable, standIn, type Variables } from './variables';

/** With stand-in values for its variables. */
export function conditionsIn(when: Selection): Condition[] {
  return conditionsOf(standIn(when), when);
}

export function meets(conditions: readonly Condition[], view: View, variables: Variables): Formula {
  const holdsFor = ({ rule, path, wanted, values, globs }: Condition): Formula => {
    const tests = [...valueTests(values), ...globs.map(globTest)];
    return variables.test(view, path, [rule[1], wanted], any(tests.map((test) => view.test(path, test))));
  };
  return all(conditions.map((condition) => any(alternativesOf(condition).map(holdsFor))));
}

export function takesTools(conditions: readonly Condition[], variables: Variables): Formula {
  const alternatives = conditions.filter(isAboutKind).flatMap(alternativesOf);
  return any(alternatives.map((each) => variables.statement({ namesTools: each.wanted }, namesTools([each]))));
}

/** Each value of a list that has a variable stands alone, which leaves the others exact. */
function alternativesOf(condition: Condition): Condition[] {
  const { rule, path, wanted } = condition;
  if (!hasVariable(wanted)) return [condition];
  return wanted.flatMap((written) => {
    const alone = rule[1] === 'kinds' ? { kinds: [String(written)] } : { filter: { value: written } };
    return conditionsIn(alone).map((each) => ({ ...each, rule, path }));
  });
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
      start: /^[\w.:*-]+$/.test(pattern) ? glob.prefix : undefined,
    },
  };
}

/** With an empty path, the engine tests the value that it is given. */
function onValue(values: ReadonlySet<unknown>, globs: Glob[]): ValueTest['holds'] {
  const condition: Condition = { rule: [], path: [], wanted: [], values, globs };
  return (value) => holds(condition, value as OrgEvent);
}
