import { createColors } from 'picocolors';

/** Colour functions, which change nothing when colour is off. */
export type Style = ReturnType<typeof createColors>;

export function styleFor(color: boolean): Style {
  return createColors(color);
}

/** How one kind of result is shown. Text from an event or an outside service goes through `oneLine` or `visible`. */
export interface View<Result> {
  /** Without a final newline. */
  text(result: Result, style: Style): string;
  /** On a terminal, fold its long lines. Not for text that is to be copied or run. */
  folds?: true;
  /** Default: the result itself. */
  json?(result: Result): unknown;
}
