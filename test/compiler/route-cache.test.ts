import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileProject } from '../../src/compiler/compile';
import { diskFiles } from '../../src/compiler/files/disk';
import { scratchDir, writeFiles } from '../support/project';
import { aRoute, ENDS, plugins } from './support';

const rich = {
  transforms: [{ ref: 'dedup', config: { window: '60m' } }],
  with: { prompt_file: 'say.md' },
  wake: { budget: '120/1h' },
};
const many = (prefix, count) => ({
  routes: Array.from({ length: count }, (_, n) => aRoute(`${prefix}${n}`, n ? {} : rich)),
});
const START = {
  'orgloop.yaml': ENDS,
  'routes/a.yaml': many('a', 500),
  'routes/b.yaml': many('b', 2),
  'say.md': 'One.',
};
const EDITS = [
  {},
  { 'say.md': 'Two.' },
  { 'routes/say.md': 'Which one?' },
  { 'routes/b.yaml': many('b', 3) },
  { 'routes/b.yaml': many('a', 1) },
  { 'routes/b.yaml': { routes: [aRoute('b', { then: { actor: 'out', config: { token: 'MARKER' } } })] } },
  { 'routes/b.yaml': { transforms: [{ name: 'dedup', package: 'filter', config: { match: { source: 'in' } } }] } },
  { 'routes/b.yaml': { ...many('b', 1), moved: [{ from: 'route.z', to: 'route.a1' }] } },
  { 'orgloop.yaml': { ...ENDS, actors: [{ id: 'out', connector: 'exec', config: { command: ['work'] } }] } },
  { 'orgloop.yaml': { ...ENDS, actors: [] } },
  { 'orgloop.yaml': ENDS },
];

function project() {
  const [dir, kept] = [scratchDir(), { text: undefined }];
  const write = (text) => Object.assign(kept, { text: text() });
  const cache = { build: 'test', read: () => kept.text, write };
  const compile = async (options) => {
    const { graph, diagnostics, moved, literals, locate } = await compileProject({
      files: diskFiles(dir),
      manifest: 'orgloop.yaml',
      plugins,
      ...options,
    });
    return { graph, order: Object.keys(graph.nodes), diagnostics, moved, literals, place: locate('route.b1') };
  };
  writeFiles(dir, START);
  return { dir, kept, cache, compile };
}

test('after any edits, compiling with the cache gives what compiling without it does', async () => {
  const edits = fc.array(fc.constantFrom(...EDITS), { minLength: 2, maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(edits, async (chosen) => {
      const { dir, kept, cache, compile } = project();
      await compile({ cache });
      for (const edit of chosen) {
        writeFiles(dir, edit);
        expect(JSON.stringify(await compile({ cache }))).toBe(JSON.stringify(await compile()));
        expect(kept.text).not.toContain('MARKER');
      }
    }),
    { numRuns: 15, examples: EDITS.map((edit) => [[edit, EDITS[8]]]).slice(1, -1) },
  );
});

test("a cache is used in its own checkout, and neither in another's nor when damaged", async () => {
  const [ours, theirs] = [project(), project()];
  await ours.compile({ cache: ours.cache });
  ours.kept.text = ours.kept.text.replace('"name":"a7"', '"name":"a7","description":"planted"');
  const description = async ({ compile }) =>
    (await compile({ cache: { ...ours.cache, write() {} } })).graph.nodes['route.a7'].description;
  expect([await description(ours), await description(theirs)]).toEqual(['planted', undefined]);
  ours.kept.text = ours.kept.text.slice(0, -9);
  expect(await description(ours)).toBeUndefined();
});
