import type { Address } from '../graph/address';
import type { Field } from './plan';

/** Past this many changed lines the search for the shortest diff gets slow, and the text is shown as replaced. */
const MAX_EDITS = 2000;

/** Gathers the texts to compare, so that the library is loaded only if there are any, and a shared file is done once. */
export class TextDiffs {
  readonly #wanted: { field: Field; before: string; after: string }[] = [];
  readonly #shownBy = new Map<string, Address>();

  request(field: Field, before: string, after: string, shared?: { key: string; by: Address }): void {
    const first = shared && this.#shownBy.get(shared.key);
    if (first) field.same_as = first;
    else this.#wanted.push({ field, before, after });
    if (shared && !first) this.#shownBy.set(shared.key, shared.by);
  }

  /** Sets `diff` on the fields that asked for one. */
  async fill(): Promise<void> {
    for (const { field, before, after } of this.#wanted) {
      const lines = (before && (await hunks(before, after))) || [...marked('-', before), ...marked('+', after)];
      field.diff = lines.join('\n');
    }
  }
}

async function hunks(before: string, after: string): Promise<string[] | undefined> {
  const { structuredPatch } = await import('diff');
  const patch = structuredPatch('', '', before, after, '', '', { context: 2, maxEditLength: MAX_EDITS });
  return patch?.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    ...lines,
  ]);
}

function marked(mark: string, text: string): string[] {
  if (text === '') return [];
  return text
    .replace(/\r?\n$/, '')
    .split(/\r?\n/)
    .map((line) => mark + line);
}
