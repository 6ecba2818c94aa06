// Where in a config the secrets are.
import { closestName } from '../../base/suggest';
import { isLiteralName, referencesIn } from '../../graph/variables';
import type { JsonSchema, Schema } from '../schema';
import { childSchema, mapMembers, type Steps } from './shape';

const SECRET_ENDING =
  /(?:^|_)(?:(?:api|access|auth)?token|secret|pass(?:word|wd|phrase)?|credentials?|auth(?:orization)?|cookie|signature|apikey|pat|dsn|webhook_url|(?<=._)key)(?:_env)?$/;
const HARMLESS_KEY =
  /(?:session|thread|team|project|idempotency|cache|dedupe?|partition|public|sort|group|issue|primary)_key$/;
// These patterns take a `${…}` reference as one unit, so that `${A:-b}` is neither split nor taken for a password.
const URL_PASSWORD = /(\/\/(?:\$\{[^{}]*\}|[^\s/?#@:$]|\$(?!\{))*:)((?:\$\{[^{}]*\}|[^\s/?#$]|\$(?!\{))+)(?=@)/g;
/** Git hosts take a token in place of the user, and no user's name is this long. */
export const TOKEN_AS_USER = /(?<=^https?:\/\/)[\w.%-]{20,}(?=@)/i;
const URL_PARAMETER = /([?&]([\w.-]+)=)((?:\$\{[^{}]*\}|[^\s&#])+)/g;

/** Whether a key, header or variable is named like a credential: `Authorization`, `apiKey`, `GITHUB_TOKEN`. */
export function looksSecret(name: string): boolean {
  const words = name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .replace(/[^A-Za-z\d]+/g, '_')
    .toLowerCase();
  return SECRET_ENDING.test(words) && !HARMLESS_KEY.test(words);
}

/** Replaces a URL's password or token, and its query parameters that are named like credentials. */
export function mapUrlSecrets(url: string, change: (secret: string) => string): string {
  return url
    .replace(TOKEN_AS_USER, (token) => change(token))
    .replace(URL_PASSWORD, (_all, before: string, password: string) => before + change(password))
    .replace(URL_PARAMETER, (all, before: string, name: string, value: string) =>
      looksSecret(name) || /^(?:key|sig|code)$/i.test(name) ? before + change(value) : all,
    );
}

/** Replaces the secret in one word of a command line: `--api-key X`, `--api-key=X`, `API_KEY=X` or `Authorization: X`. */
function mapArgumentSecret(words: unknown[], index: number, change: (secret: string) => string): unknown {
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

/**
 * A copy of `config` with each secret replaced. With `byName`, keys that look like credentials count anywhere, as
 * they must where no schema says which are.
 */
export function mapSecrets<T>(
  root: JsonSchema | undefined,
  config: T,
  byName: boolean,
  change: (secret: string, path: Steps) => string,
): T {
  const visit = (
    schema: JsonSchema | undefined,
    value: unknown,
    path: Steps,
    named: boolean,
    secret: boolean,
  ): unknown => {
    const whole = secret || schema?.['x-secret'] === true;
    if (whole && (typeof value === 'string' || typeof value === 'number')) {
      const changed = change(String(value), path);
      return changed === String(value) ? value : changed;
    }
    if (typeof value === 'string') {
      const isUrl = schema?.format === 'url' || /^[a-z][\w+.-]*:\/\/\S+$/i.test(value);
      return isUrl ? mapUrlSecrets(value, (part) => change(part, path)) : value;
    }
    if (Array.isArray(value) && ['command', 'args', 'token_command'].includes(String(path.at(-1))))
      return value.map((word, index) => {
        const changed = mapArgumentSecret(value, index, (part) => change(part, [...path, index]));
        return changed === word ? visit(schema?.items, word, [...path, index], named, whole) : changed;
      });
    const byKey = named || schema?.['x-secret-keys'] === true;
    return mapMembers(value, (member, step) => {
      const child = childSchema(schema, step);
      // Among headers and variables a list or a map is a mistake, whose message must not show it.
      const mayBe = typeof member !== 'object' || schema?.['x-secret-keys'] === true;
      const isSecret = typeof step === 'string' && mayBe && isSecretKey(step, schema, child, byKey);
      return visit(child, member, [...path, step], byKey, whole || isSecret);
    });
  };
  return visit(root, config, [], byName, false) as T;
}

function isSecretKey(key: string, map: JsonSchema | undefined, own: JsonSchema | undefined, byKey: boolean): boolean {
  if (own || map?.additionalProperties !== false) return byKey && !own?.enum && looksSecret(key);
  // The key is misspelt, and the message about that must not show the secret behind it.
  const meant = closestName(key, Object.keys(map.properties ?? {}));
  return meant === undefined ? looksSecret(key) : map.properties?.[meant]?.['x-secret'] === true;
}

/** The variables whose values are secrets: those in secret fields, under keys named so, or named so themselves. */
export function secretNames(schema: Schema | undefined, config: unknown): string[] {
  const names = new Set(referencesIn(config).flatMap(({ name }) => (looksSecret(name) ? [name] : [])));
  mapSecrets(schema?.json, config, true, (secret) => {
    for (const { name, fallback } of referencesIn(secret)) {
      names.add(name);
      if (fallback && isLiteralName(fallback)) names.add(fallback);
    }
    return secret;
  });
  return [...names].sort();
}
