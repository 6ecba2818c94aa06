import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readPath, splitPath, withPath } from '../../src/base/dot-path';
import { UserError } from '../../src/base/errors';
import { parseJson, stringifyJson } from '../../src/base/json';
import { parseJsonFile } from '../../src/base/json-file';
import { parseTemplate, renderTemplate } from '../../src/base/template';
import { formatDuration, formatRate, formatSize, parseDuration, parseRate, parseSize } from '../../src/base/units';
import { hasReference, parseReferences, substitute } from '../../src/graph/variables';
import { parseComparison } from '../../src/plugins/enrich/comparison';
import { FORMATS } from '../../src/sdk/config/formats';
import { mapUrlSecrets } from '../../src/sdk/config/secrets';

const madeOf = (...pieces) => fc.string({ unit: fc.constantFrom(...pieces), maxLength: 8 });

/** `property` must hold for what parses, and the rest must be refused with a `UserError`. Both must occur. */
function fuzz(texts, parse, property) {
  const seen = new Set();
  const check = (text) => {
    let parsed: unknown;
    try {
      parsed = parse(text);
    } catch (error) {
      expect(error).toBeInstanceOf(UserError);
      return void seen.add('refused');
    }
    seen.add('parsed');
    property(parsed, text);
  };
  fc.assert(fc.property(texts, check), { numRuns: 3000 });
  expect(seen.size).toBe(2);
}

const AMOUNTS = madeOf('0', '1', '60', '99999999999', '.', '-', ' ', '/', '\n', '٣');
test.each([
  ['durations', parseDuration, formatDuration, ['ms', 's', 'm', 'h', 'd', 'S', '']],
  ['sizes', parseSize, formatSize, ['B', 'kb', 'MB', 'GB', 'TB', '']],
  ['rates', parseRate, formatRate, ['/s', '/90m', '/0s', '/d', '']],
])('%s parse to whole numbers that survive their one spelling', (_name, parse, format, units) => {
  const texts = fc.tuple(AMOUNTS, fc.constantFrom(...units)).map((parts) => parts.join(''));
  fuzz(texts, parse, (value) => {
    expect(Object.values(typeof value === 'object' ? value : [value]).every(Number.isSafeInteger)).toBe(true);
    expect(parse(format(value))).toEqual(value);
  });
});

test('a template loses none of its text, and never reads a value as a template', () => {
  fuzz(madeOf('{{', '}}', '{', '}', 'a', '.', ' ', '{{a}}', '{{ __proto__ }}'), parseTemplate, (template, text) => {
    const expected = text.replace(/\{\{(.*?)\}\}/g, (_all, path) => (path.trim() === 'a' ? '{{a}}$&' : ''));
    expect(renderTemplate(template, { a: '{{a}}$&' })).toBe(expected);
  });
});

test('references parse as a reader of the grammar expects', () => {
  fuzz(madeOf('$', '${', '$${', '{', '}', 'A', ':-', ' ', '${A}', '${B:-x}'), parseReferences, (parts, text) => {
    expect(hasReference(text)).toBe(parts.some((part) => typeof part !== 'string'));
    const expected = text.replace(/\$\$\{|\$\{(\w+)(?::-([^}]*))?\}/g, (_all, name, fallback) =>
      name === undefined ? '${' : name === 'B' ? fallback : '${A}$&',
    );
    expect(substitute(text, (name) => (name === 'B' ? undefined : '${A}$&'))).toBe(expected);
  });
});

test('a dot path reads back what was put there, and touches no prototype', () => {
  const paths = fc.array(fc.constantFrom('a', '0', '1', '__proto__', 'constructor', 'prototype', 'length'), {
    minLength: 1,
    maxLength: 4,
  });
  fc.assert(
    fc.property(fc.jsonValue({ maxDepth: 2 }), paths, (root, steps) => {
      const before = JSON.stringify(root);
      const path = splitPath(steps.join('.'));
      expect(readPath(withPath(root, path, 'planted'), path)).toBe('planted');
      expect([JSON.stringify(root), {}.a, [].a]).toEqual([before, undefined, undefined]);
    }),
    { numRuns: 1000 },
  );
});

test('JSON with long numbers is refused exactly when the engine refuses it', () => {
  const texts = madeOf('[', ']', '{', '}', '"', '\\', ',', ':', '-', '0', '1e1', '12345678901234567890', '.', ' ');
  const outcome = (read) => {
    try {
      return JSON.stringify(read());
    } catch (error) {
      return error.name;
    }
  };
  fc.assert(
    fc.property(texts, (text) => {
      expect(outcome(() => JSON.parse(stringifyJson(parseJson(text))))).toBe(outcome(() => JSON.parse(text)));
    }),
    { numRuns: 3000 },
  );
});

test('JSON keeps every integer and every string exactly', () => {
  fc.assert(
    fc.property(fc.array(fc.oneof(fc.bigInt().map(String), fc.json({ maxDepth: 2 }))), (members) => {
      const text = `[${members.join(',')}]`;
      expect(stringifyJson(parseJson(text))).toBe(text);
    }),
    { numRuns: 500 },
  );
});

// At this length a parser that is not linear would run for minutes, and one that recurses would overflow.
test.each([
  ['durations', parseDuration],
  ['sizes', parseSize],
  ['rates', parseRate],
  ['templates', parseTemplate],
  ['references', parseReferences],
  ['comparisons', (text) => parseComparison(`a > ${text}`)],
  ['dot paths', (text) => withPath({}, splitPath(FORMATS.get('dot-path')(text)), 1)],
  ['URLs', (text) => mapUrlSecrets(text, () => '')],
  ['JSON files', (text) => parseJsonFile(`[${text}`, 'a.json')],
])('very long %s are read or refused', (_name, parse) => {
  for (const piece of ['1', ' ', 'a.', '{{', '{{a}}', '$${', '//${', '?a=${', '\\"', '1e1,']) {
    try {
      parse(`${piece.repeat(400_000 / piece.length)}\n!`);
    } catch (error) {
      expect(error).toBeInstanceOf(UserError);
    }
  }
});
