// Checks a plugin's config, takes the secrets out of it, and gives it its one form.
import { createHmac, randomBytes } from 'node:crypto';
import { readPath } from '../../base/dot-path';
import { canonicalJson, type JsonObject } from '../../base/json';
import { storeReferredTo } from '../../graph/variable-sources';
import { LITERAL_PREFIX, parseReferences, type Reference } from '../../graph/variables';
import { checkValue, hasErrors, withDefaults } from '../../sdk/config';
import { subjectOf } from '../../sdk/config/explain';
import { mapSecrets } from '../../sdk/config/secrets';
import { canonical, type Steps } from '../../sdk/config/shape';
import type { JsonSchema, Problem, Schema } from '../../sdk/schema';
import { withoutProblems } from '../entries';
import type { Report, Site } from '../report';
import type { Plugin } from './plugin-finder';

/** Stands in where a plugin has no schema, so that the syntax of variables is checked all the same. */
export const ANY_CONFIG = { json: {}, validate: () => true } as unknown as Schema;

export class Configs {
  readonly literals: Record<string, string> = {};
  readonly #report: Report;
  readonly #checked = new Map<Plugin['schema'], Map<string, Promise<Problem[]>>>();

  constructor(report: Report) {
    this.#report = report;
  }

  /** Equal configs are checked once, since a module's instances repeat them and a check may compile jq. */
  check(plugin: Plugin, config: JsonObject): Promise<Problem[]> {
    const known = this.#checked.get(plugin.schema) ?? new Map<string, Promise<Problem[]>>();
    this.#checked.set(plugin.schema, known);
    const key = `${plugin.name} ${canonicalJson(config)}`;
    if (!known.has(key)) known.set(key, problemsOf(plugin, config));
    return known.get(key) as Promise<Problem[]>;
  }

  /** Notes the secrets in a config that has mistakes, so that no code frame shows them. */
  conceal(schema: JsonSchema | undefined, config: unknown): void {
    mapSecrets(schema, config, true, (secret) => {
      const written = secret.replace(/\$\{[\w.-]+(?::-([^{}]*))?\}/g, '$1').replace(SCHEME, '');
      if (written.trim() !== '') this.#report.secrets.add(written);
      return secret;
    });
  }

  /** A valid config as the graph keeps it. With `byName`, keys that are named like credentials count as secrets. */
  finish(site: Site, schema: JsonSchema | undefined, config: JsonObject, byName: boolean): JsonObject {
    const open = mapSecrets(schema, config, byName, (secret, path) => this.#replace(site, path, secret));
    return canonical(schema, open);
  }

  /** A reference to `value`, which the graph must not hold. */
  asLiteral(value: string): string {
    const name = literalName(value);
    this.literals[name] = value;
    return `\${${name}}`;
  }

  #replace(site: Site, path: Steps, secret: string): string {
    const parts = parseReferences(secret);
    const hide = (value: string): string => {
      const name = literalName(value);
      this.literals[name] = value;
      this.#report.secrets.add(value);
      this.#report.warn(site, warningOf(path, value));
      return name;
    };
    if (parts.every((part) => typeof part === 'string')) {
      const text = parts.join('');
      const scheme = SCHEME.exec(secret)?.[0] ?? '';
      return text === scheme ? secret : `${scheme}\${${hide(text.slice(scheme.length))}}`;
    }
    const write = ({ name, fallback }: Reference): string =>
      `\${${name}${fallback === undefined ? '' : `:-${fallback && hide(fallback)}`}}`;
    return parts.map((part) => (typeof part === 'string' ? part.replaceAll('${', () => '$${') : write(part))).join('');
  }
}

function warningOf(path: Steps, secret: string): Problem {
  const subject = subjectOf(path.filter((step) => typeof step === 'string'));
  const store = storeReferredTo(secret);
  if (store !== undefined) {
    const message = `${subject} holds a reference to ${store}, which would be sent as it stands`;
    const help = 'Write "${NAME}" here, and give NAME a command that reads the secret, under "variables".';
    return { path, code: 'unresolved-secret', message, help };
  }
  const help = 'Put it in .env, and write "${NAME}" here. Until then, anyone who can read this file has it.';
  return { path, code: 'literal-secret', message: `${subject} holds a secret that is written out`, help };
}

let namingKey: Buffer | undefined;

/** Equal values get one name within a command, so two commits can be compared. The key is never kept or shown. */
function literalName(value: string): string {
  namingKey ??= randomBytes(32);
  return LITERAL_PREFIX + createHmac('sha256', namingKey).update(value).digest('hex').slice(0, 24);
}

const SCHEME = /^(?:Bearer|Basic|Token|Bot) /i;

async function problemsOf({ schema = ANY_CONFIG, definition }: Plugin, config: JsonObject): Promise<Problem[]> {
  const problems = checkValue(schema, config);
  const valid = withoutProblems(config, problems);
  if (!definition?.check || (problems.length > 0 && hasErrors(checkValue(schema, valid)))) return problems;
  const own = await definition.check(withDefaults(schema.json, valid as JsonObject));
  // A complaint about something absent may only follow from what was just taken out.
  const isPresent = ({ path }: Problem): boolean => path.length > 0 && readPath(valid, path.map(String)) !== undefined;
  return [...problems, ...(problems.length > 0 ? own.filter(isPresent) : own)];
}
