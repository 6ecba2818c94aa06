// An event as the steps so far have left it, described in terms of the event that arrived.
import { digest } from '../../base/digest';
import { joinPath, type Path, readPath } from '../../base/dot-path';
import { canonicalJson } from '../../base/json';
import { choose, type Formula, keyOf, literal, type Opaque } from './formula';
import type { ValueTest } from './value-tests';

export interface View {
  /** When the test holds for the value at `path`. */
  test(path: Path, test: ValueTest): Formula;
  /** Equal in two views only if the value at `path` is the same in both. */
  identify(path: Path): string;
}

export const AS_ARRIVED: View = {
  test: (path, test) => literal({ key: `${JSON.stringify(path)} ${test.key}`, field: { of: '', path, test } }),
  identify: (path) => JSON.stringify(path),
};

export function fixedView(value: unknown): View {
  return {
    test: (path, test) => test.holds(readPath(value, path)),
    identify: (path) => `fixed ${canonicalJson([value, path])}`,
  };
}

/** The part of a view that lies under `start`. */
export function viewAt(view: View, start: Path): View {
  return {
    test: (path, test) => view.test([...start, ...path], test),
    identify: (path) => view.identify([...start, ...path]),
  };
}

/** A value of which nothing is known but that `name` stands for it. */
export function opaqueView(name: string, opaque: Omit<Opaque, 'standIn'>, standIn: View): View {
  const identify = (path: Path): string => `${name} ${JSON.stringify(path)}`;
  return {
    identify,
    test: (path, test) =>
      literal({
        key: `${identify(path)} ${test.key}`,
        field: { of: name, path, test },
        opaque: { ...opaque, standIn: standIn.test(path, test) },
      }),
  };
}

/** As `withPath` leaves a view when no list lies on the way to `to`. Unless `when` holds, nothing is written. */
export function withValue(view: View, to: Path, value: View, when: Formula = true): View {
  if (when === false) return view;
  const overlaps = (path: Path): boolean => path.every((step, depth) => depth >= to.length || step === to[depth]);

  function identify(path: Path): string {
    if (!overlaps(path)) return view.identify(path);
    if (when === true && path.length >= to.length) return value.identify(path.slice(to.length));
    return digest(JSON.stringify([view.identify(path), to, value.identify([]), keyOf(when)]));
  }

  function onceWritten(path: Path, test: ValueTest): Formula {
    if (path.length >= to.length) return value.test(path.slice(to.length), test);
    // Only a pattern tells one map from another, and it reads the text of the whole map.
    if (!test.pattern?.anyType) return test.holds({});
    const key = `${identify(path)} ${test.key}`;
    const obstacle = { code: 'field', field: joinPath(path) } as const;
    return literal({ key, opaque: { obstacle, identity: key, standIn: view.test(path, test), runs: true } });
  }

  return {
    identify,
    test(path, test) {
      if (!overlaps(path)) return view.test(path, test);
      return when === true ? onceWritten(path, test) : choose(when, onceWritten(path, test), view.test(path, test));
    },
  };
}
