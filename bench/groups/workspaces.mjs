// What a workspace per key costs. The program only writes down when it has started.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Project } from '../lib/programs.mjs';
import { median, sized, times } from '../lib/size.mjs';
import { eventually, post } from '../lib/wire.mjs';

const FILES = sized(1000, 3);

async function startWithRepository(scope, concurrency) {
  const origin = new Project(scope, Object.fromEntries(times(FILES, (n) => [`src/${n % 20}/${n}.js`, `// ${n}\n`])));
  for (const command of ['init --quiet -b main', 'add .', 'commit --quiet -m first']) await origin.git(command);

  const log = join(scope.folder(), 'started');
  const note = `echo "$ORGLOOP_KEY $(git rev-parse --path-format=absolute --git-common-dir)" > "$0.$ORGLOOP_WAKE"`;
  const config = { command: ['sh', '-c', note, log], workspace: { repo: origin.dir, branch: 'main' } };
  const wake = { key: '{{payload.key}}', budget: 'none' };
  const project = new Project(scope, {
    'orgloop.yaml': {
      sources: [{ id: 'inbound', connector: 'webhook' }],
      actors: [{ id: 'worker', connector: 'exec', concurrency, config }],
      routes: [{ name: 'work', when: { source: 'inbound' }, wake, then: { actor: 'worker' } }],
    },
  });
  const daemon = await project.start();
  const notes = () => readdirSync(join(log, '..')).map((name) => join(log, '..', name));
  return {
    daemon,
    notes,
    send: (keys) =>
      post(daemon.port, (n) => ({ body: JSON.stringify({ key: keys[n] }) }), {
        to: keys.length,
        connections: keys.length,
      }),
    started: (count) => eventually(`${count} runs`, () => notes().length >= count),
    idle: () =>
      eventually('the runs to end', async () => (await daemon.call('queue', { limit: 1 })).length === 0, {
        everyMs: 20,
      }),
  };
}

async function existing(scope) {
  const { send, started, idle } = await startWithRepository(scope, 1);
  const waits = [];
  for (let count = 1; count <= sized(16, 2); count++) {
    const began = performance.now();
    await send(['pr-1']);
    await started(count);
    waits.push(performance.now() - began);
    await idle();
  }
  // The first wake made the workspace.
  const what = 'From an event to its program in an existing workspace, with the fetch of a local repository';
  return { what, value: median(waits.slice(1)), unit: 'ms', target: { most: 300 } };
}

async function manyKeys(scope) {
  const count = sized(50, 3);
  const { daemon, notes, send, started, idle } = await startWithRepository(scope, count);
  const began = performance.now();
  await send(times(count, (n) => `pr-${n}`));
  await started(count);
  const seconds = (performance.now() - began) / 1000;
  await idle();

  const runs = notes().map((file) => readFileSync(file, 'utf8').trim().split(' '));
  if (new Set(runs.map(([key]) => key)).size !== count) throw new Error('Not every key has had its run');
  const copies = new Set(runs.map(([, copy]) => copy)).size;
  if (copies !== 1) throw new Error(`The workspaces use ${copies} copies of the repository`);
  const what = `${count} new keys at once each check out ${FILES} files, from one copy of the repository`;
  return { what, value: seconds, unit: 's', peakMb: daemon.peakMb };
}

export const workspaces = {
  title: 'Workspaces',
  workloads: { 'existing-workspace': existing, 'many-workspaces': manyKeys },
};
