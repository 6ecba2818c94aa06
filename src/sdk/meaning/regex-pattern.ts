// A config's `/body/flags` runs in RE2. This gives the JavaScript expression that finds the same texts.
import { regexParts } from '../transforms/regex';
import type { TextPattern } from './value-tests';

const TOKEN = /\\.|\[(?:\\.|[^\\\]])*\]|[.^$]/gsu;
const START = '(?<![^])';
const END = '(?![^])';

export function regexPattern(written: string): TextPattern {
  const { body, flags } = regexParts(written);
  return { expression: () => inJavaScript(body, flags), guesses: [guessFor(body)] };
}

/** The rest of RE2's own syntax is no valid JavaScript under the `u` flag, so it is never misread. */
function inJavaScript(written: string, writtenFlags: string): ReturnType<TextPattern['expression']> {
  const [lead = '', leadingFlags = ''] = /^\(\?([ims]+)\)/.exec(written) ?? [];
  const body = written.slice(lead.length);
  const flags = writtenFlags + leadingFlags;
  const ignoresCase = flags.includes('i');
  // The two fold case differently in these.
  if (ignoresCase && /\\P|\(\?<[=!]/.test(body)) return undefined;
  const isByLine = flags.includes('m');
  const tokens: Record<string, string> = {
    '.': flags.includes('s') ? '[^]' : '[^\\n]',
    '^': isByLine ? '(?<![^\\n])' : START,
    $: isByLine ? '(?![^\\n])' : END,
    '\\A': START,
    '\\z': END,
  };
  const source = body.replace(TOKEN, (token) => tokens[token] ?? token.replace(/\\(.)/gsu, strictEscape));
  return { source: `${flags.includes('y') ? START : ''}(?:${source})`, flags: ignoresCase ? 'iu' : 'u' };
}

function strictEscape(sequence: string, character: string): string {
  return /[a-z\d]/i.test(character) ? sequence : `\\u{${character.codePointAt(0)?.toString(16)}}`;
}

const CLASS_MEMBERS: Record<string, string> = { d: '1', w: 'a', S: 'a', D: 'a', s: ' ', W: ' ', b: '' };

/** The expression with its first alternatives and without its operators. */
function guessFor(body: string): string {
  return body
    .replace(/(?<!\\)\|[^)]*/g, '')
    .replace(/\\(.)|\[(.)[^\]]*\]|\(\?:|[\^$()*+?]/g, (_operator, escaped?: string, member = '') =>
      escaped === undefined ? member : (CLASS_MEMBERS[escaped] ?? escaped),
    );
}
