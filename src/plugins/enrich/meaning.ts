// What `enrich.ts` does, over every event at once. The two take their entries from `entriesOf`.
import type { Path } from '../../base/dot-path';
import type { EnrichConfig } from '../../generated/transform-enrich';
import { referencesIn } from '../../graph/variables';
import { all, any, type Formula, not } from '../../sdk/meaning/formula';
import type { Meaning, MeaningContext } from '../../sdk/meaning/step';
import { IS_ABSENT, IS_LIST, IS_MAP, IS_NULL } from '../../sdk/meaning/value-tests';
import { fixedView, type View, viewAt, withValue } from '../../sdk/meaning/view';
import type { Comparison } from './comparison';
import { type Derivation, entriesOf } from './enrich';

export function meaningOf(config: EnrichConfig, context: MeaningContext): Meaning {
  const opaque: Meaning = (view) => context.opaque(view, config);
  if (referencesIn([config.copy, config.compute]).length > 0) return opaque;
  const { fixed, copies, comparisons } = entriesOf({ ...context.standIn(config), set: config.set });
  const targets = [...fixed.map(([to]) => to), ...[...copies, ...comparisons].map(({ to }) => to)];
  // A write by position can change the length of a list, and a double cannot hold a long bound.
  if (targets.flat().some((step) => /^\d+$/.test(step))) return opaque;
  if (comparisons.some(({ comparison }) => typeof comparison?.bound === 'bigint')) return opaque;

  return (original) => {
    let view = original;
    const failures: Formula[] = [];

    function write(to: Path, value: View, when: Formula): void {
      failures.push(all([when, cannotWrite(view, to)]));
      view = withValue(view, to, value, when);
    }

    function deriveAll(derivations: readonly Derivation[]): void {
      const before = view;
      for (const { to, from, comparison } of derivations) {
        const found = viewAt(before, from);
        const latest = viewAt(view, from);
        const isSame = found.identify([]) === latest.identify([]);
        const value = isSame ? found : withValue(found, [], latest, found.test([], IS_ABSENT));
        if (comparison) write(to, withValue(fixedView(false), [], fixedView(true), holds(comparison, value)), true);
        else write(to, value, not(value.test([], IS_ABSENT)));
      }
    }

    for (const [to, value] of fixed) write(to, context.valueOf(value), true);
    deriveAll(copies);
    deriveAll(comparisons);
    return { view, fails: any(failures) };
  };
}

function cannotWrite(view: View, to: Path): Formula {
  const holders = to.slice(1).map((_step, depth) => to.slice(0, depth + 1));
  return any(
    holders.map((holder) =>
      holder.length === 1 && holder[0] === 'payload'
        ? not(any([view.test(holder, IS_MAP), view.test(holder, IS_NULL)]))
        : view.test(holder, IS_LIST),
    ),
  );
}

function holds({ operator, test, text, bound }: Comparison, value: View): Formula {
  const key = `${operator} ${JSON.stringify([text, bound])}`;
  if (operator !== '===' && operator !== '!==') return value.test([], { key, holds: test, bound: Number(bound) });
  const isEqual = operator === '===' ? test : (each: unknown) => !test(each);
  const equals = value.test([], text === undefined ? IS_ABSENT : { key, holds: isEqual, values: [text] });
  return operator === '===' ? equals : not(equals);
}
