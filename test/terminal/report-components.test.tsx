import { stripVTControlCharacters as plain } from 'node:util';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { branch, card, code, grid, labelled, notice, remark, section, tree } from '../../src/views/layout/blocks';
import { plainText } from '../../src/views/layout/plain';
import { widthOf } from '../../src/views/layout/table';
import { styleFor } from '../../src/views/layout/view';
import { unbroken } from '../../src/views/layout/wrap';
import { drawReport } from '../../src/views/screens/report';

const drawn = (blocks, columns) => plain(drawReport(blocks, columns)).split('\n');
const printed = (blocks) => plainText(blocks, styleFor(false)).split('\n');

test('a banner frames its text, and loses its sides rather than break a command or a path', () => {
  const risks = labelled('error', 'Risk', ['漢字 is now open to all the world', 'b']);
  expect(printed(risks)).toEqual(['Risk: 漢字 is now open to all the world', 'Risk: b']);
  expect(drawn(risks, 30)).toEqual([
    '╭─ risk ─────────────────────╮',
    '│ • 漢字 is now open to all  │',
    '│   the world                │',
    '│ • b                        │',
    '╰────────────────────────────╯',
  ]);
  const path = unbroken('/home/me/My Projects/acme/orgloop.yaml', styleFor(true));
  expect(drawn([notice('success', [`Wrote ${path}`, 'Next: orgloop queue retry --route outage'])], 30)).toEqual([
    '── success ───────────────────',
    'Wrote',
    '/home/me/My Projects/acme/orgloop.yaml',
    'Next:',
    'orgloop queue retry --route outage',
    '──────────────────────────────',
  ]);
});

test('a table folds its last column, and then puts the columns that do not fit under their row', () => {
  const rows = [
    ['evt_1', '漢字', 'the pager refused it, as it has all morning'],
    ['evt_2', 'plain', ''],
  ];
  const at = (columns) => drawn([grid(rows, { head: ['ID', 'KIND', 'DETAIL'] })], columns).toSpliced(1, 1);
  expect(at(160)).toEqual(printed([grid(rows, { head: ['ID', 'KIND', 'DETAIL'] })]));
  expect(at(48)).toEqual([
    'ID     KIND   DETAIL',
    'evt_1  漢字   the pager refused it, as it has',
    '              all morning',
    'evt_2  plain',
  ]);
  expect(at(36)).toEqual([
    'ID     KIND',
    'evt_1  漢字',
    '  ╰ the pager refused it, as it has',
    '    all morning',
    'evt_2  plain',
  ]);
  expect(at(11).slice(0, 3)).toEqual(['ID', 'evt_1', '  kind    漢字']);
});

test('branches are joined by guides that run past folded lines, and rows hang from their causes', () => {
  const attempt = branch('attempt 1 was refused by the pager');
  const routes = tree([
    branch('page', [branch('Wake', [attempt]), 'Retry it.'], { mark: '✗', aside: 'a.yaml:3', indent: 4 }),
    '',
    branch('review', [], { mark: '✓' }),
  ]);
  expect(printed(routes)).toEqual([
    ...['✗ page  a.yaml:3', '    Wake', '      attempt 1 was refused by the pager', '    Retry it.', '', '✓ review'],
  ]);
  expect(drawn(routes, 40)).toEqual([
    '  ├─ ✗ page                     a.yaml:3',
    '  │    ╰─ Wake',
    '  │       ╰─ attempt 1 was refused by',
    '  │          the pager',
    '  │       Retry it.',
    '  │',
    '  ╰─ ✓ review',
  ]);
  const trace = grid([['a'], ['b'], ['c'], ['d']], { parents: [-1, 0, 0, 1] });
  expect(drawn([trace], 40)).toEqual(['a', '├─ b', '│  ╰─ d', '╰─ c']);
});

test('a folded line keeps its colours and its indent, and two spaces in prose make no column', () => {
  const { cyan, bold, dim, green } = styleFor(true);
  const fix = drawReport([cyan(`→ Correct ${bold('the name')} of the actor, and apply`)], 24).split('\n');
  expect(fix.map((line) => line.trim())).toEqual([
    cyan(`→ Correct ${bold('the name')} of`),
    cyan('the actor, and apply'),
  ]);

  const lines = [`${dim('│')} ${green('+     return one(two, three, four)')}`, 'Stop.  Then read all of the comments.'];
  expect(drawn([card('info', lines)], 30)).toEqual([
    ...['┃ │ +     return one(two,', '┃ │       three, four)'],
    ...['┃ Stop.  Then read all of the', '┃ comments.'],
  ]);
});

test('a sentence in a script without spaces is folded, but not a path', () => {
  const sentence = '这是一个没有空格的中文句子';
  expect(drawn([notice('info', [sentence], '-')], 20).slice(1, -1)).toEqual([
    '│ 这是一个没有空格 │',
    '│ 的中文句子       │',
  ]);
  expect(drawn([`/srv/${sentence}`], 20)).toEqual([`/srv/${sentence}`]);
});

test('characters that take no room are spelt out, and push nothing out of its cell', () => {
  expect(drawn([grid([['\u0301\u3164\u3164 e\u0301 end', 'next']])], 80)).toEqual([
    '\\u0301\\u3164\\u3164 e\u0301 end  next',
  ]);
});

test('at any width every word of the plain text is drawn whole, and only a word that is too long overruns', () => {
  const word = fc.constantFrom('a', 'route', '漢字', '👩‍💻', 'evt_3f2a9c01d4000007');
  const text = fc.array(word, { minLength: 1, maxLength: 12 }).map((words) => words.join(' '));
  const block = fc.oneof(
    text,
    text.map((each) => notice('info', [each], '-')),
    text.map((each) => remark('info', each)),
    text.map((each) => card('info', [each])),
    word.map((each) => code([each])),
    fc.array(fc.tuple(word, text, text), { minLength: 1, maxLength: 3 }).map((rows) => section('-', [grid(rows)])),
    fc.tuple(text, text, word).map(([a, b, aside]) => tree([branch(a, [branch(b), b], { aside }), branch(b)])[0]),
  );
  const wordsOf = (lines) =>
    lines
      .join(' ')
      .match(/[\w漢字👩💻\u200d]+/gu)
      .sort();
  fc.assert(
    fc.property(
      fc.array(block, { minLength: 1, maxLength: 4 }),
      fc.integer({ min: 1, max: 160 }),
      (blocks, columns) => {
        const lines = drawn(blocks, columns);
        expect(wordsOf(lines)).toEqual(wordsOf(printed(blocks)));
        if (columns >= 40) expect(lines.filter((line) => widthOf(line) > columns)).toEqual([]);
      },
    ),
    { numRuns: 200 },
  );
});

test('of a very long report only the banners are laid out, and the rest is folded', () => {
  const changes = Array.from({ length: 10_000 }, (_, n) => card('success', [`+ route.r${n} from here to there`]));
  const lines = drawn([...changes, ...labelled('info', 'Plan', ['10,000 to add.'])], 24);
  expect(lines.slice(-5)).toEqual([
    ...['+ route.r9999 from here', '  to there'],
    ...['╭─ plan ───────────────╮', '│ 10,000 to add.       │', '╰──────────────────────╯'],
  ]);
  expect(lines).toHaveLength(20_003);
});
