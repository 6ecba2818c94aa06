// Controls (but not tab or newline), format characters such as bidi overrides and tags, and line separators.
const INVISIBLE = /[^\P{Cc}\t\n]|[\p{Cf}\p{Zl}\p{Zp}\p{Cs}]|[\u{E0100}-\u{E01EF}]/gu;

/** Spells out characters that a terminal would obey or a reader would miss, as the `\uXXXX` that JSON also reads. */
export function visible(text: string): string {
  return text.replace(INVISIBLE, spellOut);
}

export function spellOut(character: string): string {
  return character
    .split('')
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .join('');
}

/** Outside text made fit for one line of a terminal or a log. */
export function oneLine(text: string, limit = 300): string {
  return visible(shorten(text.trim(), limit).replace(/[\t\r\n]+/g, ' '));
}

export function shorten(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** `1 route`, `2 routes`. */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${String(count).replace(/\B(?=(\d{3})+$)/g, ',')} ${count === 1 ? noun : plural}`;
}

/** Bytes as UTF-8 text, without a byte order mark. */
export function decodeText(bytes: Uint8Array): string {
  return UTF8.decode(bytes);
}

const UTF8 = new TextDecoder();
