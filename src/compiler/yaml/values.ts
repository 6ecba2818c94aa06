// Reads values with js-yaml, which is eight times faster than `yaml`. Positions are found only when they are needed.
import { FAILSAFE_SCHEMA, type LoadOptions, loadAll, Type } from 'js-yaml';
import { UserError } from '../../base/errors';
import { LIMITS } from '../../base/limits';
import { plain, Spelled } from './spelling';

/** Every unquoted word is tried against each type, and a look at its first character settles nearly all. */
function scalar(name: string, firsts: string, pattern: RegExp, construct: (text: string) => unknown): Type {
  const starts = new Uint8Array(128).map((_, code) => Number(firsts.includes(String.fromCharCode(code))));
  const resolve = (text: string | null): boolean =>
    (!text || starts[text.charCodeAt(0)] === 1) && pattern.test(text ?? '');
  return new Type(`tag:yaml.org,2002:${name}`, { kind: 'scalar', resolve, construct });
}

/** A number that JSON cannot hold exactly, such as a 64-bit id or a hash like 12e45678, stays the text that it was. */
function exactNumber(text: string): unknown {
  const value = Number(text);
  return Math.abs(value) <= Number.MAX_SAFE_INTEGER ? withSpelling(text, value + 0) : text;
}

/** Counts up for ever, so that a change in it tells that a file needs a second look. */
let spellingsKept = 0;

function withSpelling(text: string, value: number | boolean): unknown {
  if (String(value) === text) return value;
  spellingsKept++;
  return new Spelled(text, value);
}

/** YAML 1.2's core schema with merge keys: `no`, `on` and dates are text. */
const SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [
    scalar('null', '~nN', /^(?:~|null|Null|NULL|)$/, () => null),
    scalar('bool', 'tTfF', /^(?:true|True|TRUE|false|False|FALSE)$/, (text) => withSpelling(text, /^t/i.test(text))),
    scalar('int', '-+0123456789', /^(?:[-+]?\d+|0o[0-7]+|0x[\da-fA-F]+)$/, exactNumber),
    scalar('float', '-+.0123456789', /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?$/, exactNumber),
    scalar('merge', '<', /^<<$/, (text) => text),
  ],
});

/** The documents in `text`. Throws js-yaml's error, or a `UserError` past a limit. */
export function readDocuments(text: string, allowDuplicates = false): unknown[] {
  const before = spellingsKept;
  // A map or a list takes at least three characters, so most files need no count.
  const listener = text.length > 3 * LIMITS.yamlCollections ? collectionCounter() : undefined;
  const documents = load(text, { json: allowDuplicates, listener });
  return spellingsKept === before ? documents : documents.map(plain);
}

/**
 * Reads a file again for its places. `shallowLines` has the offset of each line, inside brackets or quotes, that is
 * indented less than YAML demands. js-yaml forgives those, as most parsers do.
 */
export function readLayout(
  text: string,
  listener?: LoadOptions['listener'],
): { documents: unknown[]; shallowLines: number[] } {
  const shallowLines = new Set<number>();
  const onWarning: LoadOptions['onWarning'] = ({ reason, mark }) => {
    if (reason === 'deficient indentation') shallowLines.add(mark.position - mark.column);
  };
  const documents = load(text, { json: true, listener, onWarning });
  return { documents, shallowLines: [...shallowLines].sort((a, b) => a - b) };
}

function load(text: string, more: LoadOptions): unknown[] {
  const options = { schema: SCHEMA, maxTotalMergeKeys: LIMITS.yamlValues, ...more };
  const documents = loadAll(text, undefined, options);
  if (text.includes('&')) checkExpansion(documents, 'With its aliases expanded, this file');
  return documents;
}

/** Stops the parser at the limit, before the rest is built. */
function collectionCounter(): LoadOptions['listener'] {
  let count = 0;
  let last: unknown;
  return (event, { result }) => {
    // The same node may close twice.
    if (
      event !== 'close' ||
      typeof result !== 'object' ||
      result === null ||
      result === last ||
      result instanceof Spelled
    )
      return;
    last = result;
    if (++count > LIMITS.yamlCollections)
      throw new UserError(
        'too-large',
        `This file holds more than the limit of ${LIMITS.yamlCollections} maps and lists`,
      );
  };
}

/** Refuses a value whose shared parts would be too many if each use were a copy, without visiting any twice. */
export function checkExpansion(root: unknown, subject: string): void {
  const weights = new Map<object, { count: number; depth: number }>();
  const refuse = (why: string): never => {
    throw new UserError('too-large', `${subject} ${why}`);
  };
  const weigh = (value: unknown, level: number): { count: number; depth: number } => {
    if (typeof value === 'string') return { count: 1 + (value.length >> 5), depth: 0 };
    if (typeof value !== 'object' || value === null) return { count: 1, depth: 0 };
    let weight = weights.get(value);
    // An alias to its own anchor also ends here.
    if (level + (weight?.depth ?? 0) > LIMITS.jsonDepth)
      refuse(`is nested deeper than the limit of ${LIMITS.jsonDepth}`);
    if (weight) return weight;
    weight = { count: 1, depth: 1 };
    for (const member of Object.values(value)) {
      const { count, depth } = weigh(member, level + 1);
      weight.count += count;
      weight.depth = Math.max(weight.depth, depth + 1);
    }
    if (weight.count > LIMITS.yamlValues) refuse(`holds more than the limit of ${LIMITS.yamlValues} values`);
    weights.set(value, weight);
    return weight;
  };
  weigh(root, 0);
}
