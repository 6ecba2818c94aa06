// Where in a config the secrets are.
import { closestName } from '../../base/suggest';
import { COMMAND_KEYS, looksSecret, mapArgumentSecret } from '../../graph/credentials';
import { isLiteralName, referencesIn } from '../../graph/variables';
import type { JsonSchema, Schema } from '../schema';
import { childSchema, mapMembers, type Steps } from './shape';

// These patterns take a `${…}` reference as one unit, so that `${A:-b}` is neither split nor taken for a password.
const URL_PASSWORD = /(\/\/(?:\$\{[^{}]*\}|[^\s/?#@:$]|\$(?!\{))*:)((?:\$\{[^{}]*\}|[^\s/?#$]|\$(?!\{))+)(?=@)/g;
/** Git hosts take a token in place of the user, and no user's name is this long. */
export const TOKEN_AS_USER = /(?<=^https?:\/\/)[\w.%-]{20,}(?=@)/i;
const URL_PARAMETER = /([?&]([\w.-]+)=)((?:\$\{[^{}]*\}|[^\s&#])+)/g;

/** Replaces a URL's password or token, and its query parameters that are named like credentials. */
export function mapUrlSecrets(url: string, change: (secret: string) => string): string {
  return url
    .replace(TOKEN_AS_USER, (token) => change(token))
    .replace(URL_PASSWORD, (_all, before: string, password: string) => before + change(password))
    .replace(URL_PARAMETER, (all, before: string, name: string, value: string) =>
      looksSecret(name) || /^(?:key|sig|code)$/i.test(name) ? before + change(value) : all,
    );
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
    if (Array.isArray(value) && COMMAND_KEYS.includes(String(path.at(-1))))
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
