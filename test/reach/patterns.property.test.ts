// Reach reads a pattern with one library and the daemon runs it with another. They must agree on every text.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { conditionsOf } from '../../src/engine/conditions';
import { meets } from '../../src/reach/conditions';
import { findText } from '../../src/reach/solver/automaton';
import { Variables } from '../../src/reach/variables';
import { Work } from '../../src/reach/work';
import { atomsOf } from '../../src/sdk/meaning/formula';
import { regexPattern } from '../../src/sdk/meaning/regex-pattern';
import { escapeRegex } from '../../src/sdk/meaning/value-tests';
import { AS_ARRIVED } from '../../src/sdk/meaning/view';
import { compileRegex } from '../../src/sdk/transforms/regex';

const RUNS = Number(process.env.REACH_RUNS ?? 100);
const oneOf = fc.constantFrom;
const joined = (piece, minLength) => fc.array(piece, { minLength, maxLength: 4 }).map((pieces) => pieces.join(''));
const texts = fc.array(joined(oneOf('a', 'a', 'b', 'A', 'k', '\u212a', '1', ' ', '.', '/', '-', '\n', '\r', '😀'), 0), {
  minLength: 4,
  maxLength: 4,
});

const { sequence } = fc.letrec((tie) => ({
  single: fc.oneof(
    { maxDepth: 2 },
    oneOf('a', 'b', 'k', '.', '\\.', '\\-', '\\w', '\\W', '\\s', '\\d', '[^a]', '[a-k\\-]', '😀'),
    fc.tuple(tie('sequence'), tie('sequence')).map(([left, right]) => `(${left}|${right})`),
  ),
  sequence: joined(
    fc.oneof(
      fc.tuple(tie('single'), oneOf('', '', '*', '+', '?', '{1,2}')).map((parts) => parts.join('')),
      oneOf('^', '$', '\\b', '\\B', 'a', 'b'),
    ),
    1,
  ),
}));
const regexes = fc
  .tuple(oneOf('', '', '(?<!a)', '(?<=^b)'), sequence, oneOf('', '', 'i', 'm', 's', 'y'))
  .map(([lead, body, flags]) => `/${lead}${body}/${flags}`);
const globs = fc
  .tuple(
    oneOf('', '', '!'),
    joined(oneOf('a', 'b', '.', '/', '*', '**', '?', '{a,b}', '[^a]', '!(a)'), 0),
    oneOf('*', '?'),
  )
  .map((parts) => parts.join(''));

function expectAgreement({ source, flags }, holds, samples) {
  for (const text of samples) {
    const work = new Work();
    work.beginQuestion();
    const exactly = { source: `^${escapeRegex(text)}$`, flags: 'u', found: true };
    expect(findText([{ source, flags, found: holds(text) }, exactly], work)).toEqual({ text });
  }
}

test('a regular expression', { timeout: 600_000 }, async () => {
  await fc.assert(
    fc.asyncProperty(regexes, texts, async (written, samples) => {
      const expression = regexPattern(written).expression();
      fc.pre(expression !== undefined);
      expectAgreement(expression, await compileRegex(written), samples);
    }),
    { numRuns: RUNS, seed: RUNS },
  );
});

test('a glob', { timeout: 600_000 }, () => {
  fc.assert(
    fc.property(globs, texts, (glob, samples) => {
      const [{ field }] = atomsOf(meets(conditionsOf({ kinds: [glob] }), AS_ARRIVED, new Variables()));
      expectAgreement(field.test.pattern.expression(), field.test.holds, samples);
    }),
    { numRuns: RUNS, seed: RUNS },
  );
});
