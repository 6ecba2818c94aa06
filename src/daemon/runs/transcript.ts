import { stripVTControlCharacters } from 'node:util';
import { shorten } from '../../base/text';
import type { TranscriptEntry, TranscriptRecord } from '../../graph/run';
import type { TranscriptChange } from '../../store/runs';

/** In characters. How a run began and how it ended say the most, so it is the middle that is left out. */
const MOST = { prompt: 32_000, entry: 8000, start: 250_000, end: 750_000 };
/** What an entry counts for besides its text, so that empty lines are bounded too. */
const ENTRY_OVERHEAD = 200;

/** Keeps a run's transcript within its bounds, and holds what has not been saved yet. */
export class Transcript {
  readonly #unsaved = new Map<number, TranscriptRecord>();
  /** The sizes of the entries that follow the start, by position. */
  readonly #end = new Map<number, number>();
  #startSize = 0;
  #endSize = 0;
  #position = 0;
  #omitted: [first: number, last: number] | undefined;

  add(entry: TranscriptEntry, at: number): void {
    // Colours would hide a secret from redaction, and be spelled out when the transcript is shown.
    const text = shorten(stripVTControlCharacters(entry.text), entry.kind === 'prompt' ? MOST.prompt : MOST.entry);
    const size = text.length + ENTRY_OVERHEAD;
    const position = ++this.#position;
    this.#unsaved.set(position, { ...entry, text, position, at });
    if (this.#startSize < MOST.start) {
      this.#startSize += size;
      return;
    }
    this.#end.set(position, size);
    this.#endSize += size;
    while (this.#endSize > MOST.end) this.#omit(position - this.#end.size + 1);
  }

  /** The same entries come again until `markSaved` is called with them. */
  change(): TranscriptChange {
    return { added: [...this.#unsaved.values()], omitted: this.#omitted };
  }

  markSaved(entries: readonly TranscriptRecord[]): void {
    for (const { position } of entries) this.#unsaved.delete(position);
  }

  #omit(position: number): void {
    this.#endSize -= this.#end.get(position) ?? 0;
    this.#end.delete(position);
    this.#unsaved.delete(position);
    this.#omitted = [this.#omitted?.[0] ?? position, position];
  }
}
