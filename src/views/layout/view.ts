import { createColors } from 'picocolors';
import type { Block } from './blocks';

/** Colour functions, which change nothing when colour is off. */
export type Style = ReturnType<typeof createColors>;

export function styleFor(color: boolean): Style {
  return createColors(color);
}

/** How one kind of result is shown. Text from an event or an outside service goes through `oneLine` or `visible`. */
export type View<Result> = ReportView<Result> | TextView<Result>;

/** For people to read: Ink draws its blocks on a terminal, and elsewhere they are plain text. */
export interface ReportView<Result> extends JsonView<Result> {
  report(result: Result, style: Style): Block[];
}

/** For what has one right form, such as JSON or a diagram's source. */
export interface TextView<Result> extends JsonView<Result> {
  /** Without a final newline. */
  text(result: Result, style: Style): string;
}

interface JsonView<Result> {
  /** Default: the result itself. */
  json?(result: Result): unknown;
}
