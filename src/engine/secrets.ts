import { unescape as percentDecode } from 'node:querystring';
import { obtain } from '../base/collections';
import { oneLine } from '../base/text';

/** A shorter value would be found in ordinary words. */
const SHORTEST = 4;
/** The same for a piece of a secret, or of its base64. */
const SHORTEST_PIECE = 12;
/** Tokens that are renewed every hour must not make memory grow with uptime. */
const MOST_KEPT = 4000;
/** The same for the former values of one variable that is refreshed. */
const MOST_FOR_A_VARIABLE = 50;
const RENEWED = '[secret]';

/** Takes known secrets out of text that came from elsewhere: an error, an actor's reply, a script's output. */
export class Secrets {
  readonly #labels = new Map<string, string>();
  readonly #valuesByLabel = new Map<string, string[]>();
  /** Values that are hidden only because no node uses them in a public field. */
  readonly #presumed = new Set<string>();
  readonly #words = new Map<string, { pattern: RegExp; label: string }>();
  #longestFirst: [secret: string, label: string][] = [];

  add(value: string, label = RENEWED): void {
    this.#presumed.delete(value);
    if (value.length < SHORTEST || this.#labels.has(value)) return;
    if (label.startsWith('${')) {
      const values = obtain(this.#valuesByLabel, label, () => []);
      if (values.push(value) > MOST_FOR_A_VARIABLE) this.forget(values.shift() as string);
    }
    for (const form of formsOf(value)) if (form.length >= SHORTEST) this.#labels.set(form, label);
    for (const oldest of label === RENEWED ? this.#labels.keys() : []) {
      if (this.#labels.size <= MOST_KEPT || oldest === value) break;
      if (this.#labels.get(oldest) === RENEWED) this.#labels.delete(oldest);
    }
    this.#longestFirst = [];
  }

  /** With `wholeWord`, the value must be made of letters and digits. */
  presume(value: string, label: string, { wholeWord }: { wholeWord: boolean }): void {
    if (value.length < SHORTEST || this.#labels.has(value)) return;
    if (wholeWord) this.#words.set(value, { pattern: new RegExp(`(?<![\\w{])${value}(?!\\w)`, 'g'), label });
    else this.add(value, label);
    this.#presumed.add(value);
  }

  stopPresuming(values: readonly string[]): void {
    for (const value of values) if (this.#presumed.has(value)) this.forget(value);
  }

  forget(value: string): void {
    const label = this.#labels.get(value);
    for (const form of formsOf(value)) if (this.#labels.get(form) === label) this.#labels.delete(form);
    this.#presumed.delete(value);
    this.#words.delete(value);
    this.#longestFirst = [];
  }

  readonly redact = (text: string): string => {
    if (this.#longestFirst.length === 0) this.#longestFirst = [...this.#labels].sort(([a], [b]) => b.length - a.length);
    let clean = text;
    for (const [secret, label] of this.#longestFirst)
      if (clean.includes(secret)) clean = clean.replaceAll(secret, () => label);
    for (const { pattern, label } of this.#words.values()) clean = clean.replace(pattern, () => label);
    return clean.includes('…') ? clean.replace(/[^…]*…|[^…]+$/g, this.#redactCut) : clean;
  };

  /** Text may have been shortened in the middle of a secret. */
  readonly #redactCut = (piece: string): string => {
    if (!piece.endsWith('…')) return piece;
    const text = piece.slice(0, -1);
    for (const [secret, label] of this.#longestFirst) {
      const opening = secret.slice(0, SHORTEST);
      for (let at = text.indexOf(opening, text.length - secret.length); at !== -1; at = text.indexOf(opening, at + 1))
        if (secret.startsWith(text.slice(at))) return `${text.slice(0, at)}${label}…`;
    }
    return piece;
  };
}

/** How a secret may come back: without its scheme, a line at a time, escaped, decoded, or inside some base64. */
function formsOf(value: string): string[] {
  const bare = value.trim().replace(/^(?:Bearer|Basic|Token|Bot) +/i, '');
  const lines = bare.split(/\r?\n/).map((line) => line.trim());
  const bytes = Buffer.from(bare);
  // Base64 works on three bytes at a time, so there are three ways to spell what lies amid other text.
  const amid = [0, 1, 2].map((skip) => bytes.toString('base64', skip, bytes.length - ((bytes.length - skip) % 3)));
  return [
    value,
    ...[bare, percentDecode(bare)].flatMap((text) => [text, JSON.stringify(text).slice(1, -1)]),
    oneLine(bare, Number.POSITIVE_INFINITY),
    encodeURIComponent(bare.replace(/\p{Cs}/gu, '')),
    bytes.toString('base64'),
    ...[...lines.filter((line) => !line.startsWith('-----')), ...amid].filter(({ length }) => length >= SHORTEST_PIECE),
  ];
}
