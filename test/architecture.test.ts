import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { groupBy } from '../src/base/collections';
import { ROOT } from './support/project';

/** What each layer may import, besides `base` and `generated`. `cli` joins them all. */
const ARROWS = {
  base: [],
  graph: [],
  sdk: ['graph'],
  plugins: ['sdk', 'graph'],
  compiler: ['graph', 'sdk'],
  plan: ['graph'],
  engine: ['graph', 'sdk'],
  reach: ['engine', 'graph', 'sdk'],
  store: ['graph'],
  control: ['graph', 'plan'],
  health: ['graph', 'control'],
  daemon: ['health', 'engine', 'store', 'control', 'plan', 'sdk', 'graph'],
  services: ['reach', 'health', 'compiler', 'plan', 'engine', 'control', 'store', 'sdk', 'graph'],
  views: ['graph', 'plan'],
  commands: ['services', 'views', 'graph'],
};
/** These two handle results, so they may name any type. */
const MAY_IMPORT_TYPES = ['views', 'commands'];
/** These pass on the store's queries, whose file holds only types. */
const MAY_NAME_QUERIES = ['control', 'health'];

const src = join(ROOT, 'src');
const imports = globSync(['**/*.{ts,tsx}', '!generated/**'], { cwd: src }).flatMap((file) =>
  [
    ...readFileSync(join(src, file), 'utf8').matchAll(
      /(?:(?:import|export)( type)?[^;'"]*? from |import\()'(\.[^']*)'/g,
    ),
  ].map(([, type, target]) => ({
    from: file.split('/'),
    to: relative(src, join(src, dirname(file), target)).split('/'),
    isType: type !== undefined,
  })),
);
const shown = ({ from, to }) => `${from.join('/')} -> ${to.join('/')}`;

test('imports follow the arrows', () => {
  expect(imports.length).toBeGreaterThan(500);
  const allowed = ({ from: [layer], to: [target, file], isType }) =>
    (target === 'store' && file === 'queries' && MAY_NAME_QUERIES.includes(layer)) ||
    [layer, 'base', 'generated', ...ARROWS[layer]].includes(target) ||
    (isType && MAY_IMPORT_TYPES.includes(layer));
  expect(imports.filter((each) => each.from[0] !== 'cli' && !allowed(each)).map(shown)).toEqual([]);
});

test('only the store knows its databases', () => {
  const isDatabase = ({ to: [layer, folder] }) => layer === 'store' && ['sqlite', 'postgres'].includes(folder);
  expect(imports.filter((each) => isDatabase(each) && each.from[0] !== 'store').map(shown)).toEqual([]);
});

test('the manual lists every reason code, and no other', () => {
  const found = (file, pattern) =>
    [...readFileSync(join(ROOT, file), 'utf8').matchAll(pattern)].map(([, code]) => code);
  const worded = found('src/views/reasons.ts', /^ {4}case '(\w+)':/gm);
  expect(worded).toContain('budget');
  expect(found('docs/reasons.md', /^\| `(\w+)`/gm).sort()).toEqual(worded.sort());
});

test('the architecture page lists every layer, and names only files that exist', () => {
  const page = readFileSync(join(ROOT, 'docs/architecture.md'), 'utf8');
  const layers = [...page.split('\n## ')[0].matchAll(/^\| `(\w+)` /gm)].map(([, layer]) => layer);
  expect(layers).toEqual([...Object.keys(ARROWS), 'cli']);
  const files = [...page.matchAll(/`(\w+\/[\w./-]+\.(?:tsx?|mjs))`/g)].map(([, file]) => file);
  expect(files).toContain('daemon/intake.ts');
  expect(files.filter((file) => !existsSync(join(src, file)) && !existsSync(join(ROOT, file)))).toEqual([]);
});

test('no plugin imports another', () => {
  expect(imports.filter(({ from, to }) => to[0] === 'plugins' && from[1] !== to[1]).map(shown)).toEqual([]);
});

test('no file imports itself through others, even for a type', () => {
  const moduleOf = (path) => path.join('/').replace(/(\/index)?(\.tsx?)?$/, '');
  const edges = groupBy(imports, ({ from }) => moduleOf(from));
  const finished = new Set();
  const circles = [];
  const visit = (module, path) => {
    if (path.includes(module)) circles.push([...path.slice(path.indexOf(module)), module].join(' -> '));
    else if (!finished.has(module)) {
      for (const { to } of edges.get(module) ?? []) visit(moduleOf(to), [...path, module]);
      finished.add(module);
    }
  };
  for (const module of edges.keys()) visit(module, []);
  expect(circles).toEqual([]);
});

test('the graph gives no advice about commands', () => {
  const advises = (file) => /"orgloop [a-z]/.test(readFileSync(join(src, file), 'utf8'));
  expect(globSync('graph/*.ts', { cwd: src }).filter(advises)).toEqual([]);
});
