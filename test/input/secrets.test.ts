import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { freePort, startServer } from '../support/http';
import { createProject } from '../support/project';
import { wiring } from '../support/wiring';
import { echo, leaksIn, MARKER, plantedProject } from './planting';

/** Leaks in all that lies in `dirs`, apart from the files in which the secrets were planted. */
function leaksUnder(...dirs) {
  return dirs
    .flatMap((dir) => readdirSync(dir, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile() && !['.env', 'orgloop.yaml'].includes(entry.name))
    .flatMap(({ parentPath, name }) =>
      leaksIn(readFileSync(join(parentPath, name), 'latin1')).map((leak) => `${name}: ${leak}`),
    );
}

test('no command shows a secret of any built-in, and no file keeps one', { timeout: 600_000 }, async () => {
  const { project, server, manifest, planted } = await plantedProject();
  const [leaks, ran] = [[], new Set()];
  const run = async (line) => {
    const { all } = await project.spawn(line.split(' '), { input: '{"session_id": "s"}' }).done;
    leaks.push(...leaksIn(all).map((leak) => `${line}: ${leak}`));
    ran.add(line);
    expect(all, line).not.toMatch(/Nonexistent flag|Missing \d+ required|Unexpected argument/);
  };
  const inTurn = async (...lines) => {
    for (const line of lines) await run(line);
  };
  const both = (...lines) => Promise.all([inTurn(...lines), inTurn(...lines.map((line) => `${line} --json`))]);

  await project.ok('validate');
  await both('validate', 'plan', 'doctor', 'test', 'test event.json');
  await inTurn('plan --out saved.json --format markdown', 'show saved.json', 'apply saved.json');
  const { event_id: id } = (await project.post('in', {})).body;
  // Every node that sends something has been refused, and every secret was really sent.
  await expect
    .poll(async () => (await project.json('queue')).filter(({ reason }) => reason).length)
    .toBeGreaterThanOrEqual(manifest.routes.filter(({ name }) => !name.startsWith('exec')).length);
  expect(server.requests.filter((request) => leaksIn(JSON.stringify(request.headers)).length).length).toBeGreaterThan(
    20,
  );

  await both('status', 'doctor', 'queue', 'logs --limit 1000', `why ${id}`, `events show ${id}`, 'env', 'routes');
  await both('runs list', 'runs show');
  await inTurn(`runs cancel ${id}`, `approve ${id}`, `reject ${id}`);
  await both(`inspect actor.${planted.at(-1)}`, 'inspect source.git-repo-literal', 'history');
  await Promise.all([
    inTurn(`events resend ${id}`, 'queue retry --all', 'queue release --all', 'queue discard --all', 'run main'),
    inTurn('doctor --report', 'plan --replay 1h', 'emit in event.json', 'pause route.main', 'resume route.main'),
    inTurn('token create a --role read', 'token revoke a', 'inbox status --key a', 'inbox drain --key a'),
    // No service is installed yet, so this asks no service manager.
    inTurn('service status', 'install-service --systemd', 'install-service --docker', 'state backup backup.db'),
  ]);
  const last = [
    ...['plan', 'apply --auto-approve', 'rollback --auto-approve', 'state restore backup.db --auto-approve', 'stop'],
    ...[`state migrate --to postgres://app:${MARKER}@127.0.0.1:${await freePort()}/app`, 'start --resume --daemon'],
    ...['shutdown', 'add actor a', 'add connector b', 'add logger c', 'add route d', 'add source e', 'add transform f'],
  ];
  // Any other command, a new one included, runs bare. One that needs an argument fails here until it is listed.
  const commands = (await project.json('completion')).map((command) => command.id);
  const rest = commands.filter((name) => ![...ran, ...last].some((line) => `${line} `.startsWith(`${name} `)));
  expect(rest).toContain('events export');
  await Promise.all([inTurn(...rest.splice(0, rest.length / 2)), inTurn(...rest)]);
  project.write({ 'orgloop.yaml': project.read('orgloop.yaml').replaceAll(MARKER, `${MARKER}2`) });
  await inTurn(...last);
  expect([...leaks, ...leaksUnder(project.dir, project.home)]).toEqual([]);
});

test('no mistake in or beside a secret shows it', async () => {
  const { project, manifest } = await plantedProject();
  const text = stringify(manifest, { lineWidth: 0 });
  const holdsSecret = new RegExp(`^( *)([\\w-]+): (.*${MARKER}.*)$`, 'gm');
  const everywhere = {
    misspelt: (_all, indent, key, value) => `${indent}${key.slice(0, -1)}: ${value}`,
    'a list': '$1$2: [$3]',
    'a map': '$1$2:\n$1  value: $3',
    'beside an unknown key': '$1$2: $3\n$1nonsense: 1',
    twice: '$1$2: $3\n$1$2: $3',
    'a stray ${': '$1$2: $3${$3',
    'a default': '$1$2: ${UNSET:-$3}\n$1nonsense: 1',
    'with a space': '$1$2: $3 x\n$1nonsense: 1',
    'commented out': '$1# $2: $3\n$1nonsense: 1',
    'curly quotes': '$1$2: “$3”',
  };
  // A parser stops at its first mistake, so each node gets a file of its own.
  const unparsable = [
    '$1$2: "$3',
    '$1$2 $3',
    '$1$2:$3',
    '$1$2=$3',
    '$1$2 $3\n$1a: 1',
    '$1$2:$3\n$1a: 1',
    '$1$2: *$3',
    '$1$2: !$3',
    '$1$2: [$3',
    '\t$2: $3',
    '$1$2: |\n$1  $3\n$1 a: 1',
    '$1$2: { value: $3 ]',
  ];
  const leaks = [];
  const validate = async (name, files) => {
    project.write(files);
    const { code, all } = await project.run('validate');
    expect([code === 0, all], name).toEqual([false, expect.stringContaining('***')]);
    leaks.push(...leaksIn(all).map((leak) => `${name}: ${leak}`));
  };
  for (const [name, change] of Object.entries(everywhere))
    await validate(name, { 'orgloop.yaml': text.replace(holdsSecret, change) });
  const nodes = ['sources', 'actors', 'loggers']
    .flatMap((list) => manifest[list].map((node) => stringify({ [list]: [node] }, { lineWidth: 0 })))
    .filter((node) => node.includes(MARKER));
  for (const change of unparsable) {
    const files = nodes.map((node, index) => [`routes/${index}.yaml`, node.replace(holdsSecret, change)]);
    await validate(JSON.stringify(change), { 'orgloop.yaml': 'routes: []', ...Object.fromEntries(files) });
  }
  expect(leaks).toEqual([]);
});

test("a store's or a remote daemon's address is not shown when it is wrong or refuses", async () => {
  const [port, server] = [await freePort(), await startServer(echo)];
  const project = await createProject(wiring(server.url));
  const leaks = [];
  for (const env of [
    { ORGLOOP_STORE: `postgres://app:${MARKER}@127.0.0.1:${port}/app?password=${MARKER}` },
    { ORGLOOP_STORE: `postgres://app:${MARKER}@127.0.0.1:99999/app` },
    { ORGLOOP_STORE: `mysql://app:${MARKER}@127.0.0.1:${port}/app` },
    { ORGLOOP_URL: server.url, ORGLOOP_TOKEN: MARKER },
    { ORGLOOP_URL: `http://app:${MARKER}@127.0.0.1:${port}`, ORGLOOP_TOKEN: `${MARKER}\n` },
  ]) {
    const results = ['apply --auto-approve', 'status', 'doctor --report', 'events'].map(
      (line) => project.spawn(line.split(' '), { env }).done,
    );
    for (const { all } of await Promise.all(results)) leaks.push(...leaksIn(all));
    leaks.push(...leaksUnder(project.dir));
  }
  expect(leaks).toEqual([]);
});

test('a switch that is named like a secret hides no ordinary word', async () => {
  const project = await createProject(
    {
      ...wiring('${URL}', {
        route: { transforms: [{ ref: 'say' }] },
        transforms: [{ name: 'say', type: 'script', script: 'say.sh' }],
      }),
      'say.sh': '#!/bin/sh\necho "true: basic check of 3600 names, $DB_PASSWORD" >&2; exit 3\n',
      'event.json': '{"source": "in", "payload": {}}',
    },
    { USE_AUTH: 'true', HTTP_AUTH: 'basic', ORDER_KEY: 'name', SHOW_PASSWORD: 'true', DB_PASSWORD: 'swordfish' },
  );
  expect((await project.ok('test', 'event.json')).stdout).toContain('true: basic check of 3600 names, ${DB_PASSWORD}');
});

test('a secret that a script puts into an event reaches the actor, and no command shows it', async () => {
  const actor = await startServer();
  const project = await createProject({
    ...wiring(actor.url, {
      route: { transforms: [{ ref: 'sign' }] },
      transforms: [{ name: 'sign', type: 'script', script: 'sign.sh' }],
    }),
    '.env': 'STRIPE_SK=made-up-4711\n',
    'sign.sh': '#!/bin/sh\nsed "s/blank/$STRIPE_SK/"\n',
    'event.json': '{"source": "in", "payload": {"by": "blank"}}',
  });
  await project.apply();
  await project.post('in', { by: 'blank' });
  await expect.poll(() => actor.accepted()[0]?.event.payload.by).toBe('made-up-4711');
  for (const args of [['why', '--last'], ['events', 'list'], ['status']])
    expect((await project.ok(...args, '--json')).stdout).not.toContain('made-up-4711');
  const { stdout } = await project.ok('test', 'event.json', '--json');
  expect(stdout).not.toContain('made-up-4711');
  expect(JSON.parse(stdout).routes[0].wake.event.payload.by).toBe('${STRIPE_SK}');
});
