import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { exec } from '../../src/plugins/exec';
import { createOrigin, git } from '../support/origin';
import { anEvent, createPlugin } from '../support/plugin';
import { anAttempt, aWake } from '../support/wake';

const DAY = 86_400_000;
/** The actor runs the script that each event holds. */
const RUN_SCRIPT = `const { event } = JSON.parse(require('fs').readFileSync(0));
require('child_process').execSync(event.payload.script, { stdio: 'inherit' });`;
const commit = (file, text = 'ours') => `echo ${text} > ${file} && git add ${file} && git commit -qm 'Write ${file}'`;

async function setUp(workspace = {}) {
  const origin = createOrigin();
  origin.commit('cart', { 'cart.js': '' }, 'main');
  const config = {
    command: [process.execPath, '-e', RUN_SCRIPT],
    stdin: 'json',
    workspace: { repo: origin.path, branch: '{{payload.head_ref}}', ...workspace },
  };
  const { plugin, clock, warnings } = await createPlugin(exec, config, { whenLive: (task) => task() });
  const eventOf = (payload) => anEvent(payload, { provenance: { platform: 'github', repo: 'acme/shop' } });
  const wake = (key, script, payload = {}) =>
    plugin.deliver(aWake([eventOf({ head_ref: 'cart', ...payload, script })], { key }), anAttempt());
  async function run(...args) {
    const delivery = await wake(...args);
    expect(delivery, `${delivery.reason}\n${delivery.output}`).toMatchObject({ status: 'delivered', failed: false });
    return { ...delivery.run, output: delivery.output, path: delivery.run.workspace.path };
  }
  const kept = async () =>
    (await plugin.probe({ signal: anAttempt().signal, offline: true })).filter(({ status }) => status !== 'ok');
  return { origin, plugin, clock, warnings, eventOf, wake, run, kept };
}

test('keys that run at once each get a worktree of one copy, set up once, whatever the key is', async () => {
  const { origin, run, wake } = await setUp({ setup: ['sh', '-c', 'echo once >> setup.log'] });
  const keys = ['1', '../../escape', '--force'];
  const script = 'cat setup.log; printenv ORGLOOP_KEY';
  const running = Promise.all(keys.map((key) => run(key, script)));
  expect(await wake('1', 'true')).toMatchObject({ status: 'retry', busy: true });
  const runs = await running;
  expect(runs.map(({ output }) => output)).toEqual(keys.map((key) => `once\n${key}`));
  const folder = dirname(runs[0].path);
  expect(new Set(runs.map(({ path }) => dirname(path)))).toEqual(new Set([folder]));
  expect(readdirSync(folder).filter((name) => name.endsWith('.git'))).toHaveLength(1);

  // Only one of them has the branch under its own name, but each pushes to it.
  for (const [index, key] of keys.entries()) {
    const again = await run(key, `cat setup.log && ${commit(`f${index}`)} && git push -q`);
    expect(again).toMatchObject({ path: runs[index].path, output: 'once', commits: [{ subject: `Write f${index}` }] });
  }
  expect(origin.log('cart')).toEqual(['Write f2', 'Write f1', 'Write f0', 'cart.js', 'README']);
});

test("it follows new commits and forced pushes without discarding the agent's work", async () => {
  const { origin, run } = await setUp();
  const look = async () =>
    (await run('1', 'git log --format=%s; git status --short; echo $ORGLOOP_BEHIND')).output.split('\n');
  await run('1', 'echo draft >> README; touch $(git rev-parse --git-dir)/index.lock');
  origin.commit('cart', { 'a.js': '' });
  expect(await look()).toEqual(['a.js', 'cart.js', 'README', ' M README']);

  await run('1', `git checkout -q README && ${commit('b.js')}`);
  origin.commit('cart', { 'rewritten.js': '' }, 'main');
  expect(await look()).toEqual(['Write b.js', 'rewritten.js', 'README']);

  origin.commit('cart', { 'b.js': 'theirs' });
  expect(await look()).toEqual(['Write b.js', 'rewritten.js', 'README', git(origin.path, 'rev-parse', 'cart')]);

  const { path } = await run('1', 'true');
  rmSync(path, { recursive: true });
  await run('1', 'true');
  expect(readFileSync(join(path, 'b.js'), 'utf8')).toBe('ours\n');
});

test("a fork's pull request is checked out and pushed to, even when its branch has the name of one of ours", async () => {
  const { origin, run } = await setUp();
  const fork = origin.pullFromFork(7, 'bob/shop', 'main', { 'docs.md': '' });
  // Without a token, a comment in the conversation names no branch.
  expect((await run('7', 'ls', { pr_number: 7, head_ref: '' })).output).toBe('README\ndocs.md');
  const payload = { pr_number: 7, head_ref: 'main', head_repo: 'bob/shop', from_fork: true };
  await run('7', `${commit('fix.js')} && git push -q`, payload);
  expect(origin.log('main', fork)).toEqual(['Write fix.js', 'docs.md', 'README']);
  expect(origin.log('main')).toEqual(['README']);
});

test('a wake that cannot have its branch is refused, and a new branch starts from base', async () => {
  const { plugin, eventOf, wake, run } = await setUp();
  const refusal = async (...args) => {
    const { status, reason } = await wake(...args);
    expect(status).toBe('rejected');
    return reason;
  };
  for (const head_ref of ['--upload-pack=x', 'a..b', 'a b', '@{-1}', 'HEAD', 'x:y', 'a\0b']) {
    expect(await refusal('1', 'true', { head_ref })).toContain('is not a branch name');
  }
  expect(await refusal('1', 'true', { head_ref: undefined })).toContain('nothing to fill in');
  expect(await refusal('1', 'true', { head_ref: 'absent' })).toContain('has no branch "absent"');
  const mixed = aWake(['cart', 'main'].map((head_ref) => eventOf({ head_ref })));
  expect((await plugin.deliver(mixed, anAttempt())).reason).toContain('different branches');
  await run('1', commit('a.js'));
  expect(await refusal('1', 'true', { head_ref: 'main' })).toContain('1 unpushed commit');

  const based = await setUp({ branch: 'agent/{{payload.ticket}}', base: 'cart' });
  await based.run('T-1', `${commit('a.js')} && git push -q`, { ticket: 'T-1' });
  expect(based.origin.log('agent/T-1')).toEqual(['Write a.js', 'cart.js', 'README']);

  const broken = await setUp({ branch: undefined, setup: ['sh', '-c', 'cat README; exit 2'] });
  expect(await broken.wake('1', 'true')).toMatchObject({ status: 'rejected', output: 'A shop.\n' });
});

test('idle and ended workspaces are removed, but never with unpushed work, which doctor lists', async () => {
  const { origin, plugin, clock, warnings, run, kept } = await setUp();
  const pushed = await run('pushed', `${commit('a.js')} && git push -q`);
  const committed = await run('committed', commit('b.js'));
  const edited = await run('edited', 'touch notes.txt');
  const ended = await run('ended', 'true');
  expect(await Promise.all(['ended', 'edited', 'unknown'].map((key) => plugin.endKey(key)))).toEqual([
    'removed',
    'kept',
    'none',
  ]);
  expect(existsSync(ended.path)).toBe(false);
  expect(await kept()).toMatchObject([{ detail: expect.stringMatching(/"edited".*1 changed file/) }]);

  // What was pushed stays pushed after its branch has been merged and deleted.
  git(origin.path, 'branch', '-D', 'cart');
  clock.advance(6 * DAY);
  const recent = await run('recent', 'true', { head_ref: 'main' });
  clock.advance(DAY);
  await expect.poll(() => existsSync(`${pushed.path}.json`)).toBe(false);
  await expect.poll(kept).toHaveLength(2);
  expect([pushed, committed, edited, recent].map(({ path }) => existsSync(path))).toEqual([false, true, true, true]);
  expect(warnings).toEqual([]);
});

test('a stash or a commit on another branch keeps the workspace that made it, and no other', async () => {
  const { plugin, run, kept } = await setUp();
  await run('stashed', 'echo ours >> cart.js && git stash -q');
  await run('branched', `git checkout -qb idea && ${commit('idea.js')} && git checkout -q -`);
  await run('pushed', `git checkout -qb fix && ${commit('fix.js')} && git push -qu origin fix && git checkout -q -`);
  const endings = await Promise.all(['stashed', 'branched', 'pushed'].map((key) => plugin.endKey(key)));
  expect(endings).toEqual(['kept', 'kept', 'removed']);
  const reasons = (await kept()).map(({ detail }) => detail.split('kept for its ')[1]);
  expect(reasons.sort()).toEqual(['1 stash', '1 unpushed commit']);
});
