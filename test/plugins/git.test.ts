import { execFileSync, spawnSync } from 'node:child_process';
import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { git } from '../../src/plugins/git';
import { startServer } from '../support/http';
import { createProject, scratchDir, writeFiles } from '../support/project';
import { driveSource } from '../support/source';

function createRepository() {
  const dir = scratchDir();
  let time = 1_900_000_000;
  const run = (args, input = '') => {
    const date = `${++time} +0000`;
    const env = { PATH: process.env.PATH, HOME: dir, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
    const identity = ['-c', 'user.name=Zoë', '-c', 'user.email=zoe@example.com'];
    return execFileSync('git', [...identity, ...args], {
      cwd: dir,
      env,
      input,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();
  };
  run(['init', '-b', 'main']);
  return {
    dir,
    run,
    git: (line) => run(line.split(' ')),
    commit(message, files = {}) {
      writeFiles(dir, files);
      run(['add', '-A']);
      run(['commit', '--allow-empty', '--allow-empty-message', '-m', message]);
      return run(['rev-parse', 'HEAD']);
    },
  };
}

/** Polls until the source has no further page. */
async function news(source) {
  const events = [];
  for (let more = true; more; ) {
    const result = await source.poll();
    events.push(...result.events);
    more = result.nextAt !== undefined;
  }
  return events;
}

const lines = async (source) =>
  (await news(source)).map(({ provenance, payload }) =>
    `${payload.branch} ${provenance.platform_event} ${payload.subject ?? ''}`.trim(),
  );

test.each(['', 'file://'])('follows commits, merges and branches of "%s<folder>"', async (scheme) => {
  const repo = createRepository();
  const old = repo.commit('history');
  const source = await driveSource(git, { repo: scheme + repo.dir, branches: ['main', 'feature/*', '!feature/wip'] });
  expect(await news(source)).toEqual([]);

  const message = 'Fix it\n\nA "body".\n\nOrgloop-Wake: wak_0123456789abcdef';
  const sha = repo.commit(message, { 'src/a b.ts': '1', 'new\nline é': '2' });
  repo.commit('');
  const [first, empty] = await news(source);
  expect(first).toMatchObject({
    cause: 'wak_0123456789abcdef',
    provenance: { platform: 'git', platform_event: 'commit', author: 'Zoë' },
    payload: {
      sha,
      parents: [old],
      subject: 'Fix it',
      message,
      files: ['new\nline é', 'src/a b.ts'],
      author: { email: 'zoe@example.com' },
    },
  });
  expect(empty).toMatchObject({ cause: undefined, payload: { parents: [sha], message: '', files: [] } });

  repo.git('branch feature/wip');
  repo.git('switch -c feature/x');
  repo.commit('work', { 'b.txt': '1' });
  expect(await lines(source)).toEqual(['feature/x branch.created', 'feature/x commit work']);
  repo.git('commit --amend -m reworked');
  expect(await lines(source)).toEqual(['feature/x branch.force_pushed', 'feature/x commit reworked']);

  repo.git('switch main');
  repo.git('merge --no-ff feature/x -m merged');
  repo.git('branch -D feature/x');
  expect(await lines(source)).toEqual(['main commit reworked', 'main merge merged', 'feature/x branch.deleted']);
  expect(source.taken.findLast(({ payload }) => payload.subject === 'merged').payload.files).toEqual(['b.txt']);
  expect(await news(source)).toEqual([]);
});

test('paths choose commits, from the first of an empty repository on', async () => {
  const repo = createRepository();
  const source = await driveSource(git, { repo: `file://${repo.dir}`, paths: ['!**/*.md', 'src'] });
  await news(source);
  repo.commit('code', { 'src/deep/.a.ts': '1' });
  repo.commit('prose', { 'src/notes.md': '1' });
  repo.commit('elsewhere', { 'srcs/b.ts': '1' });
  expect(await lines(source)).toEqual(['main commit code']);
});

test('a thousand commits come in pages, once each and in order, though the mirror is lost or damaged', async () => {
  const repo = createRepository();
  const base = repo.commit('history');
  repo.commit('head');
  const source = await driveSource(git, { repo: `file://${repo.dir}` });
  const { dataDir } = source.context;
  await news(source);

  rmSync(dataDir, { recursive: true });
  repo.git('commit --amend --allow-empty -m amended');
  expect(await lines(source)).toEqual(['main branch.force_pushed', 'main commit amended']);

  const subjects = Array.from({ length: 1000 }, (_, n) => `c${n}`);
  const commits = subjects.map(
    (subject, n) =>
      `commit refs/heads/main\ncommitter A <a@example.com> 1900001000 +0000\ndata ${subject.length}\n${subject}\n${n ? '' : 'from refs/heads/main^0\n'}`,
  );
  repo.run(['fast-import', '--quiet'], commits.join(''));
  writeFileSync(join(dataDir, 'mirror.git/refs/heads/main.lock'), base);
  await expect(source.poll()).rejects.toThrow('main.lock');
  const page = await source.poll();
  expect(page.events).toHaveLength(200);
  rmSync(dataDir, { recursive: true });
  expect([...page.events, ...(await news(source))].map(({ payload }) => payload.subject)).toEqual(subjects);
});

test("through the daemon, a remote's credentials are used, can change, and are kept nowhere", async () => {
  const repo = createRepository();
  const publish = (message) => repo.commit(message) && repo.git('update-server-info');
  publish('history');
  let password = 'first-s3cret';
  // Git's plain HTTP protocol only reads files.
  const remote = await startServer(async ({ url, headers }) => {
    if (headers.authorization !== `Basic ${btoa(`ci:${password}`)}`) return 401;
    return readFile(join(repo.dir, '.git', url.replace(/^\/repo|\?.*/g, ''))).then(
      (body) => ({ body }),
      () => 404,
    );
  });
  const sink = await startServer();
  const project = await createProject({
    'orgloop.yaml': {
      sources: [
        {
          id: 'code',
          connector: 'git',
          config: { repo: `http://ci:\${GIT_PASSWORD}@127.0.0.1:${remote.port}/repo` },
          poll: { interval: '200ms' },
        },
      ],
      actors: [{ id: 'out', connector: 'webhook', config: { url: sink.url } }],
      routes: [{ name: 'commits', when: { source: 'code', kinds: ['commit'] }, then: { actor: 'out' } }],
    },
  });
  const variables = () => ({ '.env': `GIT_PASSWORD=${password}` });
  await project.apply(variables());
  await expect.poll(() => remote.requests.filter(({ url }) => url.includes('info/refs')).length).toBeGreaterThan(1);

  password = 'second-s3cret';
  const status = async () => (await project.run('status')).all;
  await expect.poll(status).toContain('credentials are missing, or were refused');
  expect(await status()).not.toContain('s3cret');
  publish('while locked out');
  expect((await project.apply(variables())).all).toContain('Its cursor is kept');
  await expect
    .poll(() => sink.accepted().map(({ event }) => event.payload))
    .toMatchObject([{ subject: 'while locked out', repo: `${remote.url}/repo` }]);
  const leaks = spawnSync('grep', ['-rl', '-e', 's3cret', '-e', btoa(`ci:${password}`), '.orgloop'], {
    cwd: project.dir,
  });
  expect([leaks.status, String(leaks.stdout)]).toEqual([1, '']);
});

test('a folder that is no repository fails the poll and the probe', async () => {
  const source = await driveSource(git, { repo: 'missing' });
  await expect(source.poll()).rejects.toThrow('missing');
  const findings = await source.plugin.probe({ signal: new AbortController().signal, offline: true });
  expect(findings.map(({ status }) => status)).toEqual(['ok', 'error']);
});

test("a branch that a wake's commit creates or rewrites is caused by that wake", async () => {
  const repository = createRepository();
  repository.commit('First');
  const source = await driveSource(git, { repo: repository.dir });
  await news(source);
  const causes = async () =>
    (await news(source)).map(({ provenance, cause }) => `${provenance.platform_event} ${cause}`);
  repository.git('checkout -b fix');
  repository.commit('Fix\n\nOrgloop-Wake: wak_1');
  expect(await causes()).toEqual(['branch.created wak_1', 'commit wak_1']);
  repository.run(['commit', '--amend', '--allow-empty', '-m', 'Fix\n\nOrgloop-Wake: wak_2']);
  expect(await causes()).toEqual(['branch.force_pushed wak_2', 'commit wak_2']);
  repository.git('branch copy');
  expect(await causes()).toEqual(['branch.created undefined']);
});

test('under random commits, merges, rewrites, outages and crashes, each commit that is seen lands once', async () => {
  const step = fc.constantFrom('commit', 'commit', 'merge', 'rewrite', 'poll', 'crash', 'outage', 'lose mirror');
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 8, maxLength: 14 }), async (steps) => {
      const repo = createRepository();
      const start = repo.commit('history');
      const source = await driveSource(git, { repo: `file://${repo.dir}`, branches: ['main'] });
      const seen = new Set();
      const poll = async () => {
        await news(source);
        for (const sha of repo.git(`rev-list --first-parent ${start}..main`).split('\n')) if (sha) seen.add(sha);
      };
      await poll();
      for (const [n, name] of steps.entries()) {
        if (name === 'commit') repo.commit(`commit ${n}`);
        else if (name === 'rewrite' && repo.git('rev-parse HEAD') !== start) {
          repo.git('reset --hard HEAD~1');
          repo.commit(`rewritten ${n}`);
        } else if (name === 'merge') {
          repo.git(`checkout -b topic-${n}`);
          repo.commit(`topic ${n}`);
          repo.git('checkout main');
          repo.git(`merge --no-ff --no-edit topic-${n}`);
        } else if (name === 'outage') {
          renameSync(join(repo.dir, '.git'), join(repo.dir, 'away'));
          await expect(source.poll()).rejects.toThrow();
          renameSync(join(repo.dir, 'away'), join(repo.dir, '.git'));
        } else if (name === 'lose mirror') {
          await poll();
          rmSync(source.context.dataDir, { recursive: true, force: true });
          await poll();
        } else await (name === 'crash' ? source.crash() : poll());
      }
      await poll();
      const landed = source.taken.filter(({ provenance }) => ['commit', 'merge'].includes(provenance.platform_event));
      const onMain = landed.filter(({ payload }) => !payload.subject.startsWith('topic'));
      expect(onMain.map(({ payload }) => payload.sha).sort()).toEqual([...seen].sort());
    }),
    { numRuns: 8 },
  );
});
