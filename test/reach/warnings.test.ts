import { expect, test } from 'vitest';
import { routeWarnings } from '../../src/services/project/route-warnings';
import { plugins, valid } from '../compiler/support';
import { filter, GITHUB, project, script, step } from './support';

const where = (fields, more) => ({ filter: fields, ...more });
const RUNS = { kinds: ['workflow_run.completed'] };
const TWICE = 'route.s: This route and route.r wake actor.agent twice';

async function warningsOf(files) {
  const warnings = await routeWarnings({ plugins }, await valid(files));
  return warnings.map(({ address, summary, help }) => `${address}: ${summary}. ${help}`);
}

test.each([
  [
    'a misspelt field',
    [where({ 'payload.conclusoin': 'failure' })],
    GITHUB,
    'field payload.conclusoin. Did you mean "payload.conclusion"?',
  ],
  [
    'a field of another kind',
    [where({ 'payload.draft': true }, RUNS)],
    GITHUB,
    'route.r: No event of this route has the field payload.draft',
  ],
  [
    'a value outside a closed set',
    [where({ 'payload.conclusion': ['failure', 'failed'] }, RUNS)],
    GITHUB,
    'has "failed" in payload.conclusion',
  ],
  [
    'a guard that a source gives nothing to',
    [{ steps: [filter({ exclude: { 'provenance.author_type': 'external' } })] }],
    {},
    'transform.gate: No event that this transform is given has the field provenance.author_type',
  ],
  [
    'a value in a comma list',
    [{ steps: [filter({ exclude: { 'provenance.author_type': 'bot,extrnal' } })] }],
    GITHUB,
    'Did you mean "external"?',
  ],
  [
    'conditions that exclude each other',
    [
      { name: 'q', ...where({ 'payload.a': 'y' }), steps: [filter({ match: { 'payload.a': '/^y/' } })] },
      { ...where({ 'payload.a': 'x' }), steps: [filter({ match: { 'payload.a': '/^y/' } })] },
    ],
    {},
    'route.r: No event can get through',
  ],
  [
    'what the source is not set to bring',
    [where({ 'payload.conclusion': 'success' }, RUNS)],
    { ...GITHUB, config: { conclusions: ['failure'] } },
    'No event can get through',
  ],
  [
    'a route whose transform is a copy of another under a new name',
    [
      { name: 'q', ...where({ 'payload.a': 'y' }), steps: [filter({ match: { 'payload.a': 'y' } })] },
      { ...where({ 'payload.a': 'x' }), steps: [step('copy', 'filter', { match: { 'payload.a': 'y' } })] },
    ],
    {},
    'route.r: No event can get through',
  ],
  ['a signature that nothing checks', [where({ 'provenance.verified': true })], {}, 'the field provenance.verified'],
  ['globs that overlap', [{ kinds: ['a.*'] }, { name: 's', kinds: ['*.b'] }], {}, TWICE],
  [
    'lists that overlap',
    [
      where({ 'payload.a': ['x', 'y'] }),
      { name: 'q', ...where({ 'payload.a': 'w' }) },
      { name: 's', ...where({ 'payload.a': ['y', 'z'] }) },
    ],
    {},
    TWICE,
  ],
])('validate warns of %s', async (_title, routes, options, words) => {
  expect(await warningsOf(project(routes, options))).toEqual([expect.stringContaining(words)]);
});

test.each([
  [
    'a field that an enrich writes',
    [{ steps: [step('e', 'enrich', { set: { 'metadata.a': 1 } }), filter({ match: { 'metadata.a': 1 } })] }],
    GITHUB,
  ],
  ['a field that a script may write', [{ steps: [script('one.sh'), filter({ match: { 'payload.a': 1 } })] }], GITHUB],
  [
    'a filter that serves several kinds',
    ['issues.opened', 'pull_request.opened'].map((kind) => ({
      name: kind.split('.')[0],
      kinds: [kind],
      steps: [filter({ exclude: { 'payload.draft': true } })],
    })),
    GITHUB,
  ],
  [
    'routes that a filter sets apart',
    [where({ 'payload.a': 'x' }), { name: 's', steps: [filter({ exclude: { 'payload.a': 'x' } })] }],
  ],
  [
    'routes with different variables',
    [where({ 'payload.a': '${A}' }), { name: 's', ...where({ 'payload.a': '${B}' }) }],
  ],
])('validate does not warn of %s', async (_title, routes, options) => {
  expect(await warningsOf(project(routes, options))).toEqual([]);
});
