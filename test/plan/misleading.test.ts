// Changes that a plan could make look smaller, or larger, than they are.
import { expect, test } from 'vitest';
import { risks as execRisks } from '../../src/plugins/exec/risks';
import { filter, GITHUB, project, reachBetween, step, worded } from '../reach/support';
import { createProject } from '../support/project';
import { commitAll, manifest, route, webhookActor } from './support';

const URL = 'https://agent.example/wake';

async function committed(files) {
  const repository = await createProject(files);
  commitAll(repository);
  return {
    async text(changes) {
      repository.write(changes);
      return (await repository.ok('plan', '--base', 'HEAD')).stdout;
    },
    json(changes) {
      repository.write(changes);
      return repository.json('plan', '--base', 'HEAD');
    },
  };
}

test('nodes of different modules stay apart, and so do their risks, though they have one name', async () => {
  const module = (budget) => ({ routes: [route('main', 'agent', { wake: { budget } })] });
  const modules = [
    { name: 'billing', source: './one' },
    { name: 'search', source: './one' },
    { name: 'deploy', source: './two' },
  ];
  const base = await committed({
    'orgloop.yaml': manifest(URL, { routes: [], modules }),
    'one/module.yaml': module('1/1h'),
    'two/module.yaml': module('1/1h'),
  });
  const [id] = (await base.text({ 'one/module.yaml': module('2/1h') })).match(/budget-raised-\w+/);
  const text = await base.text({ 'two/module.yaml': module('2/1h') });
  expect(text).toContain('In 2 instances: billing, search');
  expect(text).toContain('~ route.deploy.main');
  expect(text).toContain(`route.*.main (2 instances): wake.budget is raised from 1/1h to 2/1h (${id})`);
});

test("an edit to a third party's step is unknown, and so is another version of its package", async () => {
  const steps = [step('local', './guard'), step('installed', 'guard')];
  const files = project([{ steps: [steps[0]] }]);
  files['orgloop.yaml'].transforms.push(steps[1]);
  const base = await committed({
    ...files,
    '.gitignore': 'node_modules\nlib\n',
    'guard/index.js': 'export default 1;\n',
    'guard/lib/built.js': '',
    'package.json': JSON.stringify({ dependencies: { guard: '1.0.0' } }),
    'node_modules/guard/package.json': '{}',
  });
  expect(await base.json({ 'guard/index.js': 'export default 1;\r\n' })).toMatchObject({ reach: [], risks: [] });
  const plan = await base.json({
    'guard/index.js': 'export default 2;\n',
    'package.json': JSON.stringify({ dependencies: { guard: '2.0.0' } }),
  });
  expect(plan.reach).toMatchObject([{ verdict: 'unknown', obstacles: [{ transform: 'local' }] }]);
  expect(plan.risks.map(({ code }) => code)).toEqual(['not-compared', 'not-compared', 'widened']);
});

test('a widening that comes from outside its route has an id of its own', async () => {
  const hooks = (namespaces, identities) => ({
    'orgloop.yaml': {
      sources: [
        { id: 'inbound', connector: 'hooks' },
        { id: 'named', connector: 'hooks', config: { open: false, namespaces } },
      ],
      actors: [{ ...webhookActor('agent', URL), identities }],
      routes: [route('all')],
    },
  });
  const base = await committed(hooks({ a: {}, b: {}, c: {} }, ['x', 'y']));
  const ids = new Set();
  for (const files of [hooks({ b: {}, c: {} }, ['x', 'y']), hooks({ c: {} }, ['x', 'y'])]) {
    ids.add((await base.json(files)).risks.find(({ code }) => code === 'widened').id);
  }
  expect(ids.size).toBe(2);
  expect((await base.json(hooks({ a: {}, b: {}, c: {} }, ['X', 'y']))).risks).toEqual([]);
});

test('an actor that becomes an agent is a risk, and a new dedup is not called the same', async () => {
  const files = (actor, steps) => project([{ steps }], { ...GITHUB, actor });
  const base = await committed(files());
  const agent = await base.json(files({ connector: 'exec', config: { command: ['true'] } }));
  expect(agent.risks).toMatchObject([{ code: 'agent-access', address: 'actor.agent' }]);
  const text = await base.text(files({}, [step('once', 'dedup', { key: ['source'] })]));
  expect(text).not.toContain('Nobody wakes differently');
  expect(text).toMatch(/The same events can reach each actor, but .* transform\.once/s);
});

test("a list of GitHub's logins that becomes one name excludes nobody", async () => {
  const excluding = (names) => project([{ steps: [filter({ exclude: { 'provenance.author': names } })] }], GITHUB);
  expect((await reachBetween(excluding('a,b'), excluding(['a,b']))).reach).toMatchObject([{ verdict: 'wider' }]);
});

test.each([
  ['github-webhook', { token: '${TOKEN}' }],
  ['linear-webhook', { api_key: '${TOKEN}' }],
])('a %s source that can look authors up does not bring the same events', async (source, credential) => {
  const team = (config) =>
    project([{ filter: { 'provenance.author_type': 'team_member' } }], {
      source,
      config: { secret: '${S}', ...config },
    });
  expect(worded((await reachBetween(team(), team(credential))).reach).join()).toContain('may gain events');
});

test('a misspelt kind in a policy that names no source gets a warning', async () => {
  const never = { when: { kinds: ['issues.opend', 'issue_comment'] }, reaches: { actor: 'agent' } };
  const folder = await createProject(
    project([{ kinds: ['issues.opened'] }], { ...GITHUB, policies: [{ name: 'p', never }] }),
  );
  expect((await folder.ok('validate')).all).toContain('Did you mean "issues.opened"?');
});

test('tools that a pattern stands for are one example', async () => {
  const tools = (kinds) => project([{ kinds }], { source: 'claude-code' });
  const { reach } = await reachBetween(tools(['session.failed']), tools(['session.failed', 'tool.*']));
  expect(worded(reach)).toEqual(['agent ← claude-code wider, through route.r | now also tool.other']);
});

test.each([
  [[], ['--allowedTools', 'Bash'], ['--allowedTools Bash']],
  [
    ['--allowedTools', 'Read,Grep'],
    ['--allowed-tools=Grep,Bash(git push:*)', '--model', 'm'],
    ['--allowedTools Bash(git push:*)'],
  ],
  [['--allowedTools', 'Read', 'Grep'], ['--allowedTools', 'Read', '--model', 'm'], []],
  [[], ['--permission-mode=acceptEdits'], ['acceptEdits']],
  [[], ['--sandbox', 'workspace-write'], ['workspace-write']],
])("an agent's arguments that go from %j to %j grant %j", (before, after, granted) => {
  const notes = execRisks({ before: { args: before }, after: { args: after }, secrets: new Set() });
  expect(notes.map(({ identity }) => identity)).toEqual(granted);
});

test('doctor reports a broken policy, and validate a misspelt value in one', async () => {
  const guarded = (authors) => {
    const never = { when: { filter: { 'provenance.author_type': authors } }, reaches: { actor: 'agent' } };
    const steps = [filter({ exclude: { 'provenance.author_type': 'bot' } })];
    return project([{ steps }], { ...GITHUB, policies: [{ name: 'p', never }] });
  };
  const folder = await createProject(guarded(['bot', 'extrenal']));
  expect((await folder.ok('validate')).all).toContain('Did you mean "external"?');
  folder.write(guarded(['bot', 'external']));
  expect((await folder.run('doctor', '--offline')).all).toContain('The policy p does not hold');
});
