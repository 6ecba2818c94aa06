// Regular expressions as a config writes them, `/body/flags`. They run on event text, so they take linear time.
import { messageOf, UserError } from '../../base/errors';

export type TextTest = (text: string) => boolean;

const DELIMITED = /^\/((?:\\.|[^\\])+)\/(?!.*(.).*\2)([dgimsuy]*)$/s;
const FOLDER = /^(?:\/[\w.@~ -]+){2,}\/$/;
const PLAIN_TEXT = /^(\^?)((?:\\[^\w\s]|[^\\^$.*+?()[\]{}|])*)(\$?)$/;

/** A path stays text: `/usr/bin` has no closing slash, and `/srv/app/` has nothing in it but folder names. */
export function isRegex(text: string): boolean {
  return DELIMITED.test(text) && !FOLDER.test(text);
}

export function regexParts(written: string): { body: string; flags: string } {
  const [, body = '', , flags = ''] = DELIMITED.exec(written) ?? [];
  return { body, flags };
}

/** Tests whether the expression is found anywhere in a text. Its errors do not quote it: it may come from a variable. */
export async function compileRegex(written: string): Promise<TextTest> {
  const { body, flags } = regexParts(written);
  const plain = flags ? undefined : plainTest(body);
  if (plain) return plain;
  const { RE2JS, RE2JSSyntaxException } = await import('re2js');
  const options =
    (flags.includes('i') ? RE2JS.CASE_INSENSITIVE : 0) |
    (flags.includes('m') ? RE2JS.MULTILINE : 0) |
    (flags.includes('s') ? RE2JS.DOTALL : 0) |
    (/\(\?<[=!]/.test(body) ? RE2JS.LOOKBEHINDS : 0);
  try {
    const translated = RE2JS.translateRegExp(body);
    const regex = RE2JS.compile(flags.includes('y') ? `\\A(?:${translated})` : translated, options);
    return (text) => regex.test(text);
  } catch (error) {
    throw new UserError(
      'bad-regex',
      `The regular expression is not valid: ${error instanceof RE2JSSyntaxException ? error.getDescription() : messageOf(error)}`,
      /\(\?[=!]|\\[1-9k]/.test(body)
        ? 'Lookahead and backreferences cannot run in linear time. Use "exclude" or "jq" for those.'
        : 'Put a backslash before a character that is meant literally.',
    );
  }
}

/** Most expressions only anchor some text, which spares every command the loading of a regex engine. */
function plainTest(body: string): TextTest | undefined {
  const [, start, escaped, end] = PLAIN_TEXT.exec(body) ?? [];
  if (escaped === undefined) return undefined;
  const wanted = escaped.replace(/\\(.)/g, '$1');
  if (start) return end ? (text) => text === wanted : (text) => text.startsWith(wanted);
  return end ? (text) => text.endsWith(wanted) : (text) => text.includes(wanted);
}
