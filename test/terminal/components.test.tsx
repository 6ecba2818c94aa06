import { stripVTControlCharacters as plain } from 'node:util';
import { render } from 'ink-testing-library';
import { expect, onTestFinished, test, vi } from 'vitest';
import { clip, widthOf } from '../../src/views/layout/table';
import { styleFor } from '../../src/views/layout/view';
import { wrap } from '../../src/views/layout/wrap';
import { Progress } from '../../src/views/screens/progress';
import { ChoicePrompt, Confirm, TextPrompt } from '../../src/views/screens/prompts';
import { Routes } from '../../src/views/screens/routes';
import { KEYS, pasted } from '../support/terminal';

function show(screen) {
  const ending = { done: vi.fn(), fail: vi.fn() };
  const app = render(screen(ending));
  onTestFinished(app.unmount);
  const frame = () => plain(app.lastFrame() ?? '').replace(/ +$/gm, '');
  return {
    ...ending,
    frame,
    type: (keys) => app.stdin.write(keys),
    sees: (wanted) => expect.poll(frame).toMatch(wanted),
  };
}

test('a confirmation takes "y" from the keyboard only', async () => {
  const screen = show((ending) => <Confirm question="Go?" ending={ending} />);
  screen.type(`x${pasted('y')}${KEYS.enter}y`);
  await screen.sees('✓ Go? no');
  expect(screen.done.mock.calls).toEqual([[false]]);
});

test('a text prompt holds a wrong answer back, and falls back on its default', async () => {
  const check = (answer) => (answer === 'bad' ? 'Not that' : undefined);
  const screen = show((ending) => <TextPrompt question="Name?" fallback="acme" check={check} ending={ending} />);
  screen.type(`bad${KEYS.enter}`);
  await screen.sees('› bad\n  Not that');
  screen.type(KEYS.backspace.repeat(3) + KEYS.enter);
  await screen.sees('✓ Name? acme');
  expect(screen.done.mock.calls).toEqual([['acme']]);
});

test('a long list of choices scrolls with the cursor', async () => {
  const choices = Array.from({ length: 50 }, (_, n) => ({ value: `c${n}`, summary: '' }));
  const screen = show((ending) => (
    <ChoicePrompt question="Which?" choices={choices} chosen={['c0', 'c1']} ending={ending} />
  ));
  screen.type(' G ');
  await screen.sees('❯ ◉ c49');
  expect(screen.frame().split('\n').length).toBeLessThan(24);
  screen.type(KEYS.enter);
  expect(screen.done.mock.calls).toEqual([[['c1', 'c49']]]);
});

test('progress that does not fit shows the failures first', async () => {
  const tasks = Array.from({ length: 100 }, (_, n) => ({ title: `t${n}`, state: n === 99 ? 'error' : 'ok' }));
  const work = async (report) => report(tasks);
  const screen = show((ending) => <Progress title="Checking" work={work} ending={ending} />);
  await screen.sees(/^Checking {2}100 of 100\n {2}✗ t99\n(.*\n){19} {2}and 80 more$/);
});

test('of 10,000 routes one screenful is drawn, whose top line still names its ends', async () => {
  const routes = Array.from({ length: 10_000 }, (_, n) => ({
    ...{ kind: 'route', name: `r${String(n).padStart(4, '0')}` },
    ...{ when: { source: ['github'], filter: { 'payload.team': `team-${n}` } }, then: { actor: 'engineer' } },
  }));
  const graph = { nodes: {}, files: {} };
  const routeMap = { project: 'big', graph, routes, sources: ['github', 'idle'], actors: ['engineer'], cycles: [] };
  const feed = async function* () {};
  const screen = show((ending) => <Routes routeMap={routeMap} feed={feed} ending={ending} />);
  screen.type('G');
  await screen.sees(/❯ +╰─ r9999 ─╯\n {2}On no route: source\.idle\n.* 10000 of 10000/);
  expect(screen.frame()).toMatch(/ACTOR\n {2}github ─┬─ r9985 ─┬─▶ engineer\n/);
  expect(screen.frame().split('\n')).toHaveLength(24);
  screen.type('/GitHub team-4242');
  await screen.sees(/❯ github ─── r4242 ───▶ engineer\n\n/);
  screen.type('q');
  await screen.sees('No route matches.');
  expect(screen.done).not.toHaveBeenCalled();
});

test('long lines hang under their column, gutter or indent, and code frames slide', () => {
  const { red } = styleFor(true);
  const words = 'one two three four five six seven eight nine ten';
  const lines = [
    `  name  ${red(words)}`,
    '',
    `  │ + ${words}`,
    `  12 | 漢${words}`,
    `     | ${' '.repeat(42)}${red('^^^^')}`,
    '',
    `a rather long first column  ${words}`,
    'short'.padEnd(28) + words.slice(0, 3),
  ];
  expect(plain(wrap(lines.join('\n'), 44)).split('\n')).toEqual([
    ...['  name  one two three four five six seven', '        eight nine ten', ''],
    ...[
      '  │ + one two three four five six seven',
      '  │   eight nine ten',
      '  12 | …ive six seven eight nine ten',
      `     | ${' '.repeat(21)}^^^^`,
      '',
    ],
    ...['a rather long first column', '  one two three four five six seven eight', '  nine ten', 'short', '  one'],
  ]);
  const justOver = [`  1 | ${'a'.repeat(76)}x`, `    | ${' '.repeat(76)}^`].join('\n');
  expect(wrap(justOver, 80).split('\n')).toEqual([`  1 | …${'a'.repeat(53)}x`, `    | ${' '.repeat(54)}^`]);
  expect([clip(red('漢字漢字'), 6), widthOf(clip('👩‍💻👩‍💻👩‍💻', 5))]).toEqual([red('漢字…'), 5]);
});

test('a command in a folded report stays on one line, so that it can be copied', () => {
  const text = '  → Correct it and apply. See "orgloop why evt_3f2a9c01d4000007 --route review".';
  expect(wrap(text, 66, { keepWords: true }).split('\n')).toEqual([
    '  → Correct it and apply. See',
    '    "orgloop why evt_3f2a9c01d4000007 --route review".',
  ]);
});
