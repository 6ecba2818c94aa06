import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProject } from '../support/project';
import { changesOf, commitAll, git, manifest, route, webhookActor } from './support';

const URL = 'https://agent.example/wake';
const TOKEN = { auth: { type: 'bearer', token: '${DEPLOY}' } };

const careful = () => ({
  sources: [
    {
      id: 'inbound',
      connector: 'hooks',
      config: { open: false, namespaces: { a: { secret: '${A}' }, b: { secret: '${B}' } } },
    },
  ],
  actors: [
    { id: 'agent', connector: 'exec', identities: ['bot'], config: { preset: 'claude' } },
    webhookActor('one', URL, TOKEN),
    webhookActor('two', URL, TOKEN),
  ],
  routes: [
    route('work', 'agent', {
      with: { prompt_file: 'sop.md' },
      wake: { mode: 'batch', cooldown: '5m', budget: '5/1h' },
    }),
  ],
});

function reckless() {
  const project = careful();
  project.defaults = { max_hops: 50, event_retention: '1h' };
  project.sources[0].config.namespaces.b = {};
  const config = {
    preset: 'claude',
    args: ['--dangerously-skip-permissions'],
    env: { X: '${DEPLOY}', Y: '${REGION}' },
  };
  const elsewhere = 'https://elsewhere.example/';
  project.actors = [
    { id: 'agent', connector: 'exec', config },
    webhookActor('one', elsewhere, TOKEN),
    webhookActor('two', elsewhere, TOKEN),
  ];
  project.routes = [route('work')];
  return project;
}

const notesOf = ({ risks }) => risks.map(({ code, address }) => `${code} ${address ?? ''}`.trim());

test('each change to cost or power is a risk, which passes the gate once its id is accepted', async () => {
  const project = await createProject({ 'orgloop.yaml': careful(), 'sop.md': 'Be careful.' });
  commitAll(project);
  const plan = (...args) => project.run('plan', '--base', 'HEAD', ...args);
  project.write({ 'orgloop.yaml': reckless() });
  const json = await project.json('plan', '--base', 'HEAD');
  expect(notesOf(json)).toEqual([
    'unsigned-source route.work',
    'secret-host actor.one',
    'secret-host actor.two',
    'widened route.work',
    'unsigned-source source.inbound',
    'agent-access actor.agent',
    'agent-secret actor.agent',
    'budget-raised route.work',
    'batching-dropped route.work',
    'prompt-removed route.work',
    'identities-removed actor.agent',
    'max-hops-raised',
    'retention-cut',
  ]);
  expect(json.wake_limits).toEqual([{ actor: 'agent', before: 5, after: 120 }]);
  expect(json.new_variables).toEqual([{ name: 'REGION', used_by: ['actor.agent'] }]);
  const { code, stdout } = await plan('--fail-on', 'budget-raised');
  expect(code).toBe(1);
  expect(stdout).toMatch(/budget: 5\/1h → 120\/1h, the default.*actor\.agent +5 → 120.*REGION +for actor\.agent/s);
  expect((await plan('--fail-on', 'new-cycle,remove')).code).toBe(0);

  // Neither the entries themselves nor an edit that has nothing to do with a risk changes its id.
  const accept = json.risks.map(({ id }) => ({ risk: id, reason: 'Agreed with @everyone\n# Title' }));
  const accepting = { ...reckless(), accept };
  accepting.routes[0].description = 'Does the work';
  project.write({ 'orgloop.yaml': accepting });
  const comment = await plan('--fail-on', 'risk', '--format', 'markdown');
  expect(comment.code).toBe(0);
  expect(comment.stdout).toMatch(/^## .*\n\n\*\*No risks to review, and \d+ accepted\.\*\*/);
  expect(comment.stdout).toMatch(/### Accepted risks.*Reason: Agreed with `@everyone\\n#` Title/s);

  accepting.routes[0].wake = { budget: '500/1h' };
  project.write({ 'orgloop.yaml': accepting });
  expect(await plan('--fail-on', 'risk')).toMatchObject({ code: 1, stderr: expect.stringContaining('has 1 risk ') });

  // The way back tightens everything.
  commitAll(project);
  project.write({ 'orgloop.yaml': careful() });
  expect(notesOf(await project.json('plan', '--base', 'HEAD'))).toEqual([
    'secret-host actor.one',
    'secret-host actor.two',
  ]);
});

test('one edit to a module is shown once, with its instances and one id', async () => {
  const teams = Array.from({ length: 40 }, (_, n) => `t${n}`);
  const team = (budget, prompt, more = []) => ({
    'team/sop.md': prompt,
    'team/module.yaml': {
      inputs: { name: { type: 'string' }, wait: { type: 'string', default: '1m' } },
      routes: [route('work', 'agent', { with: { prompt_file: 'sop.md' }, wake: { budget } }), ...more],
    },
  });
  const for_each = Object.fromEntries(teams.map((name) => [name, name === 't7' ? { name, wait: '9m' } : { name }]));
  const project = await createProject({
    'orgloop.yaml': manifest(URL, { routes: [], modules: [{ name: 'team', source: './team', for_each }] }),
    ...team('5/1h', 'Old\n'),
  });
  commitAll(project);
  const added = route('more', 'agent', {
    description: 'For ${inputs.name}',
    wake: { mode: 'batch', wait: '${inputs.wait}' },
  });
  project.write(team('9/1h', 'New\n', [added]));
  const { stdout, stderr } = await project.run('plan', '--base', 'HEAD', '--fail-on', 'budget-raised');
  expect(stdout.split('\n').length).toBeLessThan(40);
  expect(stdout).toMatch(/~ route\.team\.\*\.work {2}inbound → agent\n {4}In 40 instances: t0, t1, t10, .*t9\n/);
  expect(stdout.match(/│ \+ New/g)).toHaveLength(1);
  expect(stdout).toContain('+ description: "For <instance>"\n');
  expect(stdout).toContain('+ wake.wait: "9m" (in t7)\n');
  expect(stdout).toContain('route.team.*.work (40 teams): wake.budget is raised from 5/1h to 9/1h');
  expect(stderr).toContain('has 1 risk ');
  expect(Object.keys(changesOf(await project.json('plan', '--base', 'HEAD')))).toHaveLength(80);

  project.write({ 'team/routes/own.yaml': { accept: [{ risk: 'widened-0123456789ab', reason: 'Trust me' }] } });
  expect((await project.run('validate')).all).toContain('A module cannot accept a risk');
});

test('a folder as the base shows what an upgraded package changes, but never stands in for a ref', async () => {
  const installed = (version, budget) => ({
    'package-lock.json': JSON.stringify({ packages: { 'node_modules/@acme/team': { version } } }),
    'node_modules/@acme/team/module.yaml': { routes: [route('r', 'agent', { wake: { budget } })] },
  });
  const project = await createProject({
    '.gitignore': 'node_modules\n',
    'org/orgloop.yaml': manifest(URL, { modules: [{ name: 'team', source: '@acme/team' }] }),
    ...installed('1.0.0', '5/1h'),
  });
  commitAll(project);
  const copy = await createProject();
  cpSync(project.dir, copy.dir, { recursive: true });
  git(project, 'worktree', 'add', '--quiet', '--detach', 'uninstalled');
  project.write(installed('2.0.0', '50/1h'));
  const plan = (base, ...more) => project.json('plan', '-c', 'org', '--base', base, ...more);

  for (const base of [copy.dir, join(copy.dir, 'org')]) {
    expect(notesOf(await plan(base, '--out', 'change.plan'))).toEqual(['budget-raised route.team.r']);
  }
  expect((await project.json('apply', '-c', 'org', 'change.plan')).error).toContain('compares with the folder');
  expect(notesOf(await plan('uninstalled'))).toEqual(['not-compared']);
  project.write({ 'main/orgloop.yaml': {} });
  expect((await plan('main')).baseline).toEqual({ kind: 'ref', ref: 'main' });
  expect((await plan('./node_modules')).error).toContain('There is no orgloop.yaml in ./node_modules');
});

test('widened and narrowed follow reach, and an accepted widening does not cover a larger one', async () => {
  const signed = (id) => ({ id, connector: 'webhook', config: { secret: `\${${id.toUpperCase()}}` } });
  const teams = (values, name = 'r') =>
    route(name, 'agent', { when: { source: 'inbound', filter: { 'payload.team': values } } });
  const yaml = (routes, more) => ({
    'orgloop.yaml': manifest(URL, {
      sources: [signed('inbound'), signed('other'), { id: 'open', connector: 'webhook' }],
      actors: [webhookActor('agent', URL), { id: 'coder', connector: 'exec', config: { preset: 'claude' } }],
      routes,
      ...more,
    }),
  });
  const project = await createProject(yaml([teams(['a', 'b'])]));
  commitAll(project);
  const review = async (routes, more) => {
    project.write(yaml(routes, more));
    const { stdout, stderr } = await project.run('plan', '--base', 'HEAD', '--json', '--fail-on', 'widened,narrowed');
    return { risks: JSON.parse(stdout).risks, failed: stderr.match(/(?<=--fail-on )\w+/g) ?? [] };
  };
  const from = (source, actor) => [teams(['a', 'b']), route('new', actor, { when: { source } })];

  expect(await review([teams('a'), teams('b', 'split')])).toEqual({ risks: [], failed: [] });
  expect(await review([teams('a')])).toEqual({ risks: [], failed: ['narrowed'] });
  expect((await review([teams(['a', 'c'])])).failed).toEqual(['widened', 'narrowed']);
  for (const source of ['other', 'system']) expect((await review(from(source, 'coder'))).failed).toEqual([]);
  expect((await review(from('inbound', 'agent'))).failed).toEqual(['widened']);
  expect(notesOf(await review(from('open', 'coder')))).toEqual(['unsigned-source route.new', 'widened route.new']);

  const { risks } = await review([teams(['a', 'b', 'c'])]);
  const accept = [{ risk: risks[0].id, reason: 'Team c has joined' }];
  expect((await review([teams(['a', 'b', 'c'])], { accept })).failed).toEqual([]);
  expect((await review([teams(['a', 'b', 'c', 'd'])], { accept })).failed).toEqual(['widened']);
});

test('a guard that goes or is weakened is a risk, although the same events reach the actor', async () => {
  const yaml = (transforms, steps) => ({
    'orgloop.yaml': manifest(URL, {
      transforms: [{ name: 'once', package: 'dedup' }, ...transforms],
      routes: Object.entries(steps).map(([name, each]) => route(name, 'agent', { transforms: each })),
    }),
  });
  const scan = { name: 'scan', package: 'injection-scanner', config: { action: 'hold' } };
  const limit = (name, rate) => ({ name, package: 'rate-limit', config: { rate } });
  const before = { a: [{ ref: 'once' }, { ref: 'limit' }], b: [{ ref: 'scan' }], c: [{ ref: 'old' }] };
  const project = await createProject(yaml([scan, limit('limit', '5/1m'), limit('old', '5/1m')], before));
  commitAll(project);
  const after = { a: [{ ref: 'limit' }], b: [{ ref: 'scan', config: { action: 'flag' } }], c: [{ ref: 'new' }] };
  project.write(yaml([{ ...scan, on_error: 'hold' }, limit('limit', '5/1s'), limit('new', '5/1m')], after));
  const { risks } = await project.json('plan', '--base', 'HEAD');
  expect(risks.map(({ code, address, message }) => `${code} ${address}: ${message}`)).toEqual([
    'guard-weakened transform.limit: config.rate is raised from 5/1m to 5/1s',
    'guard-weakened route.a: transform.once is removed from it',
    'guard-weakened route.b: In its use of transform.scan: A suspicious event now passes, with a flag',
  ]);
});

test('a secret that leaves a hooks source is a risk for unlisted namespaces, and none for a route that stays signed', async () => {
  const yaml = (secret) => ({
    'orgloop.yaml': {
      sources: [{ id: 'inbound', connector: 'hooks', config: { ...secret, namespaces: { a: { secret: '${A}' } } } }],
      actors: [{ id: 'agent', connector: 'exec', config: { preset: 'claude' } }],
      routes: [route('work', 'agent', { when: { source: 'inbound', kinds: ['a.*'] } })],
    },
  });
  const project = await createProject(yaml({ secret: '${ALL}' }));
  commitAll(project);
  project.write(yaml({}));
  const { reach, risks } = await project.json('plan', '--base', 'HEAD');
  expect(reach).toEqual([]);
  expect(risks.map(({ code, address, message }) => `${code} ${address}: ${message}`)).toEqual([
    'unsigned-source source.inbound: Requests to namespaces that are not listed no longer need a signature',
  ]);
});

test('a widening that is certain is laid to a route that has an example of it', async () => {
  const yaml = (variable, teams) => ({
    'orgloop.yaml': manifest(URL, {
      routes: [
        route('doubtful', 'agent', { when: { source: 'inbound', kinds: ['x'], filter: { 'payload.by': variable } } }),
        route('shown', 'agent', { when: { source: 'inbound', kinds: ['y'], filter: { 'payload.team': teams } } }),
      ],
    }),
  });
  const project = await createProject(yaml('${ONE}', ['a']));
  commitAll(project);
  project.write(yaml('${OTHER}', ['a', 'b']));
  const { reach, risks } = await project.json('plan', '--base', 'HEAD');
  expect(reach[0].routes).toEqual(['doubtful', 'shown']);
  expect(notesOf({ risks })).toEqual(['widened route.shown']);
});

test('environments that wake differently in the same words share one entry', async () => {
  const yaml = (teams) => ({
    'orgloop.yaml': manifest(URL, {
      inputs: { region: { type: 'string' } },
      environments: { eu: { inputs: { region: 'eu' } }, us: { inputs: { region: 'us' } } },
      routes: [
        route('work', 'agent', {
          when: { source: 'inbound', filter: { 'payload.region': '${inputs.region}', 'payload.team': teams } },
        }),
      ],
    }),
  });
  const project = await createProject(yaml(['a']));
  commitAll(project);
  project.write(yaml(['a', 'b']));
  const { stdout } = await project.ok('plan', '--base', 'HEAD');
  expect(stdout.match(/wider, .*/g)).toEqual(['wider, through route.work']);
  const { reach } = await project.json('plan', '--base', 'HEAD');
  expect(reach.map(({ environments, gained }) => [environments, gained[0].payload.region])).toEqual([
    [['eu'], 'eu'],
    [['us'], 'us'],
  ]);
});
