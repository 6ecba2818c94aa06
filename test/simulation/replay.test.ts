import { expect, test } from 'vitest';
import { createClockedProject } from '../support/daemon';
import { createProject } from '../support/project';
import { range } from '../support/wiring';
import { MINUTE, pass, postAll, projectOf, startReceiver } from '../wake/support';

const wakesIn = ({ replay }, rows = 'routes') =>
  Object.fromEntries(replay[rows].map(({ name, before, after }) => [name, [before?.wakes, after?.wakes]]));

test('replay shows who would be woken differently, in every format, from a daemon, a store or a file', async () => {
  const receiver = await startReceiver();
  const source = { source: 'in' };
  const project = await createClockedProject(
    projectOf(receiver, { engineering: { when: source }, old: { when: source } }),
  );
  await postAll(project, 'in', [0], { type: 'stale' });
  await pass(project, 120 * MINUTE);
  await postAll(project, 'in', range(9), { type: 'review' });
  await postAll(project, 'in', [9], { type: '```\n::error::@all \u001b[2J' });
  await pass(project, 10 * MINUTE);
  const delivered = receiver.requests.length;

  const engineering = { when: { ...source, kinds: ['review'] }, wake: { mode: 'batch', cooldown: '5m' } };
  const proposed = projectOf(receiver, { engineering, added: { when: source, wake: { mode: 'digest' } } });
  project.write(proposed);
  const { stdout } = await project.ok('plan', '--replay', '1h', '--out', 'saved.plan');
  const section = stdout.slice(stdout.indexOf('Replay:'), stdout.lastIndexOf('\n\n')).replace(/evt_\w+/g, 'evt_ID');
  await expect(section).toMatchFileSnapshot('fixtures/replay.txt');
  const markdown = (await project.ok('show', 'saved.plan', '--format', 'markdown')).stdout;
  expect(markdown).toMatch(/### Replay\n\n.*\n\n````text\nWakes by actor:\n.*engineering +10 → 2\n/s);
  expect((await project.ok('plan', '--replay', '1h', '--format', 'github')).stdout).toMatch(/^::notice .*10 → 2/);
  const live = await project.json('plan', '--replay', '1h');
  expect(wakesIn(live, 'actors')).toEqual({ engineering: [10, 2], old: [10, undefined], added: [undefined, 0] });
  expect(receiver.requests).toHaveLength(delivered);

  // CI has the file and a copy of the state, and no daemon.
  const exported = (await project.ok('events', 'export')).stdout;
  expect(
    exported
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line).event.payload.n),
  ).toEqual([0, ...range(10)]);
  const ci = await createProject({
    ...proposed,
    'state.json': project.read('.orgloop/state.json'),
    'events.jsonl': `\ufeff${exported.replaceAll('\n', '\r\n')}`,
    'cut.jsonl': exported.slice(0, -20),
  });
  const fromFile = (...args) => ci.json('plan', '--state', 'state.json', '--replay-file', ...args);
  expect((await fromFile('events.jsonl', '--replay', '1h')).replay).toEqual(live.replay);
  expect(wakesIn(await fromFile('events.jsonl')).old).toEqual([11, undefined]);
  expect((await fromFile('cut.jsonl')).error).toBe('cut.jsonl:11 is not an exported event, or was cut short');
  expect((await fromFile('none.jsonl')).error).toBe('none.jsonl does not exist');
  expect((await ci.json('plan', '--replay', '1h')).code).toBe('nothing-applied');
});

test('outside code never runs: its decisions are reused across moves, and what cannot be known is said', async () => {
  const receiver = await startReceiver();
  const script =
    '#!/bin/sh\necho ran >> runs\nevent=$(cat)\ncase "$event" in *\'"n":0\'*) exit 78;; *\'"n":1\'*) exit 3;; esac\necho "$event"\n';
  const transforms = [
    { name: 'judge', type: 'script', script: 'judge.sh' },
    { name: 'once', type: 'package', package: 'dedup' },
  ];
  const judged = (source, ...steps) => ({ when: { source }, transforms: [...steps, { ref: 'judge' }] });
  const routesOn = (source) => ({
    kept: judged(source),
    strict: judged(source),
    preceded: judged(source),
    secret: { when: { source, filter: { 'payload.team': '${TEAM:-none}' } } },
  });
  const project = await createProject({ ...projectOf(receiver, routesOn('in'), { transforms }), 'judge.sh': script });
  expect((await project.spawn(['apply', '--auto-approve'], { env: { TEAM: 'core' } }).done).code).toBe(0);
  await postAll(project, 'in', range(4), { team: 'core' });
  await expect.poll(() => receiver.requests.length).toBe(3 * 3 + 4);
  const runs = project.read('runs');

  const { kept: renamed, ...others } = routesOn('hooks');
  const strict = { ...others.strict, transforms: [{ ref: 'judge', on_error: 'drop' }] };
  const moved = [
    { from: 'source.in', to: 'source.hooks' },
    { from: 'route.kept', to: 'route.renamed' },
  ];
  const routes = { ...others, renamed, strict, preceded: judged('hooks', { ref: 'once' }) };
  project.write(projectOf(receiver, routes, { transforms, moved }));
  const plan = await project.json('plan', '--replay', '1h');
  expect(wakesIn(plan)).toEqual({ renamed: [3, 3], strict: [3, 2], preceded: [3, 0], secret: [0, 0] });
  expect(plan.replay.routes.find(({ name }) => name === 'preceded').after.unknown).toBe(4);
  expect(plan.replay.unknown).toEqual([
    { route: 'secret', reason_code: 'unresolved', reason: 'TEAM cannot be resolved here' },
    {
      route: 'preceded',
      reason_code: 'not_recorded',
      reason: 'judge: it has not judged this event as it is now configured',
    },
  ]);

  // Once the move is applied, the records still count; with the daemon stopped, too. An edit ends that.
  await project.apply();
  await project.ok('stop');
  project.env.TEAM = 'core';
  expect(wakesIn(await project.json('plan', '--replay', '1h'))).toMatchObject({ renamed: [3, 3], secret: [4, 4] });
  project.write({ 'judge.sh': `${script}# edited\n` });
  expect(wakesIn(await project.json('plan', '--replay', '1h')).renamed).toEqual([3, 0]);
  expect(project.read('runs')).toBe(runs);
});
