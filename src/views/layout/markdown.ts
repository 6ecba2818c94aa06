// Markdown that holds outside text as text.

/** A code span that nothing in `text`, which is one line, can end. */
export function code(text: string): string {
  const ticks = '`'.repeat(longestRunOfTicks(text) + 1);
  return ticks.length > 1 ? `${ticks} ${text} ${ticks}` : `${ticks}${text}${ticks}`;
}

/** A code block that none of its lines can close. */
export function fenced(language: string, lines: readonly string[]): string {
  const body = lines.join('\n');
  const fence = '`'.repeat(Math.max(3, longestRunOfTicks(body) + 1));
  return `${fence}${language}\n${body}\n${fence}`;
}

/**
 * A sentence with names in it. Any word that is not a plain one goes into a code span, since a backslash would stop
 * markup but not a link or an @mention.
 */
export function prose(sentence: string): string {
  return sentence.replace(/\S+/g, (word) => {
    if (/^["(]?(?:[A-Za-z]+(?:['-][a-z]+)*|\d[\d,]*)[".,;:)]*$/.test(word)) return word;
    const stop = word.length > 1 && /[.,;:]$/.test(word) ? word.slice(-1) : '';
    return code(word.slice(0, word.length - stop.length)) + stop;
  });
}

function longestRunOfTicks(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}
