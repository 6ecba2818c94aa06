import { request } from 'node:http';
import { expect, test } from 'vitest';
import { commitAll } from '../plan/support';
import { startServer } from '../support/http';
import { createProject } from '../support/project';
import { range, wiring } from '../support/wiring';

const MB = 1024 * 1024;
/** A process that builds what it should have refused dies of this, and prints no refusal. */
const CAPPED = { NODE_OPTIONS: '--max-old-space-size=256' };
const listOf = (value, count) => `[${`${value},`.repeat(count - 1)}${value}]`;

const PAST_A_LIMIT = [
  [`"${'a'.repeat(25 * MB)}"`, 'limit of 25MB'],
  ['['.repeat(20 * MB), 'limit of 128'],
  [listOf('{}', 8_000_000), 'limit of 1000000 values'],
  [listOf('1e1', 6_000_000), 'limit of 100000 numbers'],
];

/** Sends chunks, with no length, until there is an answer. */
function postEndlessly(url) {
  return new Promise((resolve, reject) => {
    const chunk = Buffer.alloc(MB, ' ');
    const outgoing = request(url, { method: 'POST', agent: false, headers: { connection: 'keep-alive' } });
    outgoing.on('drain', () => outgoing.write(chunk)).on('error', reject);
    outgoing.on('response', ({ statusCode }) => {
      resolve(statusCode);
      outgoing.destroy();
    });
    outgoing.write(chunk);
  });
}

test('the listener and the commands refuse JSON past a limit, and the largest that is within them arrives', async () => {
  const actor = await startServer();
  const sources = [
    { id: 'in', connector: 'webhook' },
    { id: 'hooks', connector: 'hooks' },
  ];
  const project = await createProject(wiring(actor.url, { sources }), CAPPED);
  await project.apply();
  const { pid } = project.daemon();

  for (const [input, limit] of PAST_A_LIMIT) {
    expect((await project.post('in', input)).body.error).toContain(limit);
    const runs = ['emit in -', 'test -', 'hook report'].map((line) => project.spawn(line.split(' '), { input }).done);
    for (const { all } of await Promise.all(runs)) expect(all).toContain(limit);
  }
  const form = await project.post('/hooks/a', 'a=&'.repeat(8_000_000), {
    'content-type': 'application/x-www-form-urlencoded',
  });
  expect(form.body.error).toContain('at most 10000 fields');
  expect(await postEndlessly(`${project.url}/webhook/in`)).toBe(413);
  const statuses = await Promise.all(range(16).map(() => postEndlessly(`${project.url}/webhook/in`)));
  expect(statuses.filter((status) => status !== 413 && status !== 503)).toEqual([]);

  const largest = [listOf('{}', 490_000), listOf('1e1', 100_000)].map((list) => `{"list":${list}}`);
  for (const body of largest) expect((await project.post('in', body)).status).toBe(200);
  await expect.poll(() => actor.requests.length).toBe(2);
  expect(largest.map((body) => actor.requests.some(({ text }) => text.includes(body)))).toEqual([true, true]);

  // Each takes 30 MB once parsed. All at once, on their way in or while the actor keeps them waiting, would pass the cap.
  const allPosted = Promise.all(range(12).map(async () => (await project.post('in', largest[0])).status));
  actor.respond = () => allPosted.then(() => 200);
  expect(new Set(await allPosted)).toEqual(new Set([200]));
  await expect.poll(() => actor.requests.length).toBe(14);
  expect(project.daemon().pid).toBe(pid);
});

test('the compiler refuses what would explode before it takes the memory', async () => {
  const aliases = range(30).map((n) => `x-${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`);
  const fanOut = (source) => ({
    modules: [{ name: 'm', source, for_each: Object.fromEntries(range(100).map((n) => [`k${n}`, {}])) }],
  });
  const chain = (module, depth) =>
    Object.fromEntries(range(depth).map((n) => [`m${n}/module.yaml`, module(`../m${n + 1}`)]));
  const enrich = (set) => ({ transforms: [{ name: 'e', type: 'package', package: 'enrich', config: { set } }] });
  const cases = [
    [{ 'orgloop.yaml': ['x-0: &a0 [a]', ...aliases].join('\n') }, 'limit of 2000000 values'],
    [{ 'orgloop.yaml': `x-many: ${listOf('{}', 3_000_000)}` }, 'limit of 500000 maps and lists'],
    [
      { 'orgloop.yaml': fanOut('./m0'), 'm0/module.yaml': fanOut('../m1'), 'm1/module.yaml': fanOut('../m0') },
      'calls itself',
    ],
    [{ 'orgloop.yaml': fanOut('./m0'), ...chain(fanOut, 5), 'm5/module.yaml': {} }, 'limit of 200000 entries'],
    [{ 'orgloop.yaml': enrich({ [`${'a.'.repeat(20_000)}a`]: 1 }) }, 'up to 128 keys'],
  ];
  for (const [files, refusal] of cases) {
    const { all } = await (await createProject(files, CAPPED)).run('validate');
    expect(all).toContain(refusal);
  }
});

test('a large file of junk is refused by name, whichever file it stands for', async () => {
  const project = await createProject(wiring('https://agent.example/'), CAPPED);
  const many = listOf('{}', 10_000_000);
  const named = [
    ...['plan --state junk', 'show junk', 'apply junk', 'test junk'],
    ...['plan --base HEAD --replay-file junk', 'state restore junk --auto-approve'],
  ];
  commitAll(project);
  const refuses = async (line, name) => {
    const { code, all } = await project.run(...line.split(' '));
    expect([code > 0, all], line).toEqual([true, expect.stringMatching(`^Error: [^]{0,200}${name}[^]{0,400}$`)]);
  };
  for (const junk of [many, `{"orgloop_plan":1,"format_version":1,"graph":${many}}`, `€${'a'.repeat(150 * MB)}`]) {
    project.write({ junk });
    await Promise.all(named.map((line) => refuses(line, 'junk')));
  }
  project.write({ junk: '"a'.repeat(12_000_000) });
  await refuses('test junk', 'junk');
  project.write({ junk: '{"format_version":1,"graph":{"settings":{},"files":{},"nodes":{"route.a":1}}}' });
  await refuses('plan --state junk', 'junk is damaged');
  await refuses('show /dev/zero', 'limit of');

  project.write({ '.env': 'A=1\n'.repeat(8_000_000) });
  await refuses('env', '.env is larger than the limit of 1MB');
  project.write({ junk: many });
  project.write(wiring('https://agent.example/', { route: { with: { prompt_file: 'junk' } } }));
  await refuses('validate', 'junk is larger than the limit of 1MB');
});

test.each(['__proto__', 'constructor'])('%s is a name and a key like any other', async (name) => {
  const actor = await startServer();
  const project = await createProject(
    {
      'orgloop.yaml': `
      sources:
        - { id: NAME, connector: webhook }
        - { id: hooks, connector: hooks, config: { namespaces: { constructor: {} } } }
      actors:
        - id: NAME
          connector: webhook
          config: { url: "\${NAME}", headers: { NAME: sent }, body_template: { NAME: "{{event.payload.NAME}}", key: "{{wake.key}}" } }
      transforms:
        - { name: NAME, type: package, package: dedup, config: { key: [payload.NAME] } }
      routes:
        - name: NAME
          when: { source: [NAME, hooks], filter: { payload.NAME: [json, form] } }
          transforms: [{ ref: NAME }]
          then: { actor: NAME }
          wake: { key: NAME }
      modules:
        - { name: NAME, source: ./module, for_each: { NAME: { id: NAME } } }`.replaceAll('NAME', name),
      'module/module.yaml': `inputs: { id: { type: string } }\nactors: [{ id: "\${inputs.id}", connector: exec, config: { command: [cat] } }]`,
    },
    { [name]: actor.url },
  );
  await project.apply();
  await project.post(name, '{"other": 1}');
  const { body } = await project.post(name, `{"${name}": "json"}`);
  await project.post('/hooks/constructor', `${name}=form`, { 'content-type': 'application/x-www-form-urlencoded' });
  await expect
    .poll(() => actor.requests.map(({ text }) => text))
    .toEqual(['json', 'form'].map((value) => `{"${name}":"${value}","key":"${name}"}`));
  expect((await project.post('/webhook/toString', {})).status).toBe(404);

  const lines = ['status', 'routes', 'env', 'events', `why ${body.event_id}`, `inspect route.${name}`, 'logs'];
  for (const { stdout } of await Promise.all(lines.map((line) => project.ok(...line.split(' ')))))
    expect(stdout).toContain(name);
  expect((await project.json('status')).routes.map((route) => route.name)).toEqual([name]);
  await project.ok('plan', '--detailed-exitcode');
});

test.each([
  ['never ends', 'until(false; .)', 'did not finish within 5s'],
  ['takes ever more memory', '"a" | until(false; . + .)', 'ran out of memory'],
])('a jq program that %s drops its event, and says why', async (_what, jq, reason) => {
  const transforms = [{ name: 'greedy', package: 'filter', config: { jq } }];
  const files = wiring('http://127.0.0.1:1', { transforms, route: { transforms: [{ ref: 'greedy' }] } });
  const project = await createProject({ ...files, 'event.json': '{"source":"in","payload":{}}' }, CAPPED);
  const { stdout } = await project.run('test', 'event.json');
  expect(stdout).toContain(`dropped (jq ${reason}`);
});
