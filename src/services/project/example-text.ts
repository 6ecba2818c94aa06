import { stringifyJson } from '../../base/json';
import type { ExampleEvent } from '../../graph/reach';
import { masked } from '../../plan/fields';

/** JSON on one line, to be pasted into a route test. Its spaces let a terminal fold it between words. */
export function exampleText(example: ExampleEvent): string {
  return stringifyJson(masked(example), 1).replace(/\n */g, ' ');
}
