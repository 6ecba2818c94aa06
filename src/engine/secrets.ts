/** A shorter value would be found in ordinary words. */
const SHORTEST = 4;
/** Tokens that are renewed every hour must not make memory grow with uptime. */
const MOST_KEPT = 2000;

/** Takes known secrets out of text that came from elsewhere: an error, an actor's reply, a script's output. */
export class Secrets {
  readonly #labels = new Map<string, string>();
  #longestFirst: string[] = [];

  add(value: string, label = '[secret]'): void {
    if (value.length < SHORTEST || this.#labels.has(value)) return;
    const wellFormed = value.replace(/\p{Cs}/gu, '');
    const encoded = [
      JSON.stringify(value).slice(1, -1),
      encodeURIComponent(wellFormed),
      Buffer.from(value).toString('base64'),
    ];
    for (const form of [value, ...encoded]) this.#labels.set(form, label);
    for (const oldest of this.#labels.keys()) {
      if (this.#labels.size <= MOST_KEPT) break;
      if (this.#labels.get(oldest) === '[secret]') this.#labels.delete(oldest);
    }
    this.#longestFirst = [];
  }

  readonly redact = (text: string): string => {
    if (this.#longestFirst.length === 0)
      this.#longestFirst = [...this.#labels.keys()].sort((a, b) => b.length - a.length);
    let clean = text;
    for (const secret of this.#longestFirst) {
      const label = (): string => this.#labels.get(secret) as string;
      clean = clean.replaceAll(secret, label);
      // Text may have been shortened in the middle of one.
      const start = clean.includes('…') ? clean.lastIndexOf(secret.slice(0, SHORTEST), clean.lastIndexOf('…')) : -1;
      const end = clean.indexOf('…', start);
      if (start !== -1 && secret.startsWith(clean.slice(start, end)))
        clean = clean.slice(0, start) + label() + clean.slice(end);
    }
    return clean;
  };
}
