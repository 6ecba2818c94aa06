import { messageOf, UserError } from './errors';
import { parseJson } from './json';
import { oneLine } from './text';

/** Mistakes that pasting leaves in JSON. Inside a string they are fine, so strings are not searched. */
const CAUSES: [RegExp, string][] = [
  [/```/, 'a Markdown code fence'],
  [/[“”‘’„]/, 'curly quotes'],
  [/[\u00a0\u2000-\u200b\u202f\ufeff]/, 'a no-break or invisible space'],
  [/\/[/*]/, 'a comment'],
  [/,\s*[\]}]/, 'a comma after the last member'],
  [/\}\s*\{/, 'the end of one event, and another follows'],
];

/** Longer text is not searched for those mistakes, since the search takes many times its memory. */
const LONGEST_PASTE = 1024 * 1024;

/** JSON that a person wrote or pasted. `name` is the file's. */
export function parseJsonFile(text: string, name: string): unknown {
  try {
    return parseJson(text);
  } catch (error) {
    const why =
      (error instanceof SyntaxError && text.length <= LONGEST_PASTE && causeIn(text)) || oneLine(messageOf(error));
    throw new UserError('bad-input', `${name} cannot be read as JSON: ${why}`);
  }
}

function causeIn(text: string): string | undefined {
  const outside = text.replace(/\\./g, '').replace(/"[^"\n]*"/g, '""');
  for (const [pattern, cause] of CAUSES) {
    const at = outside.search(pattern);
    if (at !== -1) return `line ${outside.slice(0, at).split('\n').length} has ${cause}`;
  }
  return undefined;
}
