// Which names and which words of a command line stand for a credential.

const SECRET_ENDING =
  /(?:^|_)(?:(?:api|access|auth)?token|secret|pass(?:word|wd|phrase)?|credentials?|auth(?:orization)?|cookie|signature|apikey|pat|dsn|webhook_url|(?<=._)key)(?:_env)?$/;
const HARMLESS_KEY =
  /(?:session|thread|team|project|idempotency|cache|dedupe?|partition|public|sort|group|issue|primary)_key$/;

/** The keys whose value may be the words of a command line. */
export const COMMAND_KEYS: readonly string[] = ['command', 'args', 'token_command'];

/** Whether a key, header or variable is named like a credential: `Authorization`, `apiKey`, `GITHUB_TOKEN`. */
export function looksSecret(name: string): boolean {
  const words = name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .replace(/[^A-Za-z\d]+/g, '_')
    .toLowerCase();
  return SECRET_ENDING.test(words) && !HARMLESS_KEY.test(words);
}

/** Replaces the secret in one word of a command line: `--api-key X`, `--api-key=X`, `API_KEY=X` or `Authorization: X`. */
export function mapArgumentSecret(words: unknown[], index: number, change: (secret: string) => string): unknown {
  const word = words[index];
  const previous = words[index - 1];
  if (typeof word !== 'string' || word.includes('{{')) return word;
  // In `gcloud secrets versions access --secret NAME`, the flag only names one.
  const namesOne = (flag: string): boolean => flag === '--secret' && words.includes('secrets');
  const isSecretFlag = (flag: string): boolean =>
    !flag.startsWith('--no-') && !namesOne(flag) && looksSecret(flag.replace(/^-+/, ''));
  if (/^--?[\w-]+$/.test(String(previous)) && isSecretFlag(String(previous)) && /^[^-\s]\S*$/.test(word))
    return change(word);
  // A word with spaces may be a whole shell script, which a plan has to show.
  const [, name, separator, rest] = /^([\w-]+)(=|: )((?:(?:Bearer|Basic|Token|Bot) )?\S+)$/i.exec(word) ?? [];
  return name && rest && isSecretFlag(name) ? name + separator + change(rest) : word;
}
