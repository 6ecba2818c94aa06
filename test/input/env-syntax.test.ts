import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readAssignments } from '../../src/control/env-syntax';
import { withValue } from '../../src/services/variables/env-file';

const OUTER = { HOME: '/home/ann', EMPTY: '' };
const read = (text) => readAssignments(text, (name) => OUTER[name]);
const valuesOf = (text) => Object.fromEntries(read(String(text)).map(({ name, value }) => [name, value]));

test('values are read as bash reads them', () => {
  const text = fc.string({
    unit: fc.constantFrom(...'a n#=é漢\t\n', '\\\\', '\\"', '\\$', '\\n', '${SHARED}', '$SHARED/'),
  });
  const piece = fc.oneof(
    text.map((each) => `"${each}"`),
    text.map((each) => `'${each}'`),
  );
  const generated = fc.sample(piece, { numRuns: 300, seed: 1 });
  const values = [
    ...String.raw`$SHARED "pa\"ss" "C:\new\repo" 'it'\''s' "it's" a\#b a#b #ops pre"a b"post $'a\nb\'' ~/key ""`.split(
      / (?!b")/,
    ),
    ...[
      '${SHARED}',
      '${UNSET:-a}',
      '${EMPTY:-$SHARED}',
      '${EMPTY-a}',
      '${UNSET:-${SHARED}}',
      '"${UNSET:-a b}"',
      'a\\ b',
    ],
    ...['a # note', '"a # b" # note', ' # note', 'a\\\nb', '"a\\\nb"', '5$', '"$HOME"'],
    ...generated,
  ];
  const file = `export SHARED=s3cret\n${values.map((value, index) => `V${index}=${value}\n`).join('')}`;
  const input = `${file}printf '%s\\0' ${values.map((_, index) => `"$V${index}"`).join(' ')}`;
  const expected = String(execFileSync('bash', { input, env: { ...OUTER, PATH: process.env.PATH } })).split('\0');
  for (const saved of [file, file.replaceAll('\n', '\r\n')]) {
    const got = read(saved).slice(1);
    expect(got.map(({ value, mistake }) => mistake ?? value)).toEqual(expected.slice(0, -1));
  }
});

test.each([
  ['Bearer abc $HOME # note', 'Bearer abc /home/ann'],
  ["it's", "it's"],
  ['{"a":"b\\n"}', '{"a":"b\\n"}'],
  ['C:\\new\\repo', 'C:\\new\\repo'],
  ['pa$$word$1', 'pa$$word$1'],
])('%s, which a shell would refuse or mangle, stays text', (written, value) => {
  expect(read(`A=${written}\nB='b'`)).toMatchObject([{ value }, { value: 'b', line: 2 }]);
  expect(read(`A=${written}`)[0].mistake).toBeUndefined();
});

test.each([
  ['hunter$word', 'refers to a variable with "$", which is not set above it'],
  ['${B}', 'refers to B with "$", which is not set above it'],
  ['$(op read x)', 'holds a command, and none is run from this file'],
  ['`id`', 'holds a command, and none is run from this file'],
  ['${HOME%/}', 'holds a "${" that is not ${NAME} or ${NAME:-default}'],
  ['"open', 'has a quote that is not closed'],
  ['"-----BEGIN KEY-----\\nAAAA\\n"', 'is a key with \\n in double quotes, which is no line break there'],
])('%s is a mistake that spoils no other line', (written, what) => {
  expect(read(`A=${written}\nB="b"\n`)).toMatchObject([{ mistake: { what } }, { value: 'b', line: 2 }]);
});

test('a value that is written into the file reads back exactly, and changes no other', () => {
  const text = fc.string({ unit: fc.constantFrom(...'a n#=$\\\'"`éà漢\t\n'), minLength: 1 });
  const lines = ['# X=no', 'X=', 'X=à', 'X="old\nvalue" # note', 'export Y=1', 'Y: 2', "Z='a\nX=inner'", ''];
  const file = fc.tuple(fc.shuffledSubarray(lines), fc.constantFrom('\n', '\r\n')).map(([some, end]) => some.join(end));
  fc.assert(
    fc.property(file, text, (before, value) => {
      const after = withValue(Buffer.from(before), 'X', value);
      expect(valuesOf(after)).toEqual({ ...valuesOf(before), X: value });
      for (const comment of before.match(/# .*/g) ?? []) expect(String(after)).toContain(comment);
    }),
    { numRuns: 1000, seed: 1 },
  );
});
