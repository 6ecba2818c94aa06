// How a transform tells reach what it does.
import type { Path } from '../../base/dot-path';
import type { Formula } from './formula';
import type { View } from './view';

/** What a step does to an event that it has not seen before. An event that it makes wait counts as passing. */
export interface StepEffect {
  /** When it throws, which leaves the event as it was and the rest to `on_error`. Default: never. */
  fails?: Formula;
  /** When it lets the event go on, if it does not throw. Default: always. */
  passes?: Formula;
  /** The event that goes on. Default: the same. */
  view?: View;
  /** What it may also do to any event at all, depending on the moment. */
  sometimes?: 'drops' | 'fails';
  /** For an opaque step: events that are worth running through it, to find an example. */
  guesses?: Formula[];
}

export type Meaning = (view: View) => StepEffect;

/** What a meaning may ask of reach. A config still has its `${VARIABLE}` references. */
export interface MeaningContext {
  /** A step that may drop, fail on or rewrite any event. Two with the same `code` do the same to the same event. */
  opaque(view: View, code: unknown): Required<Pick<StepEffect, 'fails' | 'passes' | 'view'>>;
  /** A test on the field at `path` that is `written` with a variable. With the stand-in value it is `standIn`. */
  variableTest(view: View, path: Path, written: unknown, standIn: Formula): Formula;
  /** A value of the config, which may have variables anywhere in it. */
  valueOf(written: unknown): View;
  /** The value that examples are run with: each variable has its default, or else stands for itself. */
  standIn<T>(written: T): T;
}
