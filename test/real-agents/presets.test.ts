// What each preset's agent may do, and what the actor reports of its runs.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createOrigin } from '../support/origin';
import { scratchDir, writeFiles } from '../support/project';
import { createAgent, PRESETS } from './support/agents';
import { hang, startModel } from './support/model';
import { USAGE } from './support/stream';

const prices = { input: 2, output: 10 };
/** What one reply costs. Claude Code and OpenCode know their models' prices, and Codex takes ours. */
const REPLY_USD = { claude: 0.006, codex: 0.003, opencode: 0.0045 };
const SESSION_FOLDERS = { claude: '.claude/projects', codex: '.codex/sessions', opencode: '.local/share/opencode' };
const COMMIT = [{ write: 'fix.txt', text: 'fixed' }, { run: 'git add fix.txt && git commit -qm "Fix it"' }];

const tokensOf = (replies) => ({ input: replies * USAGE.input, output: replies * USAGE.output });

/** A signal that `timeOut` aborts as the daemon does when the time is up. */
function createTimeout() {
  const controller = new AbortController();
  return { signal: controller.signal, timeOut: () => controller.abort(new DOMException('no answer', 'TimeoutError')) };
}

describe.each(PRESETS)('%s', (preset) => {
  const costOf = (replies) => expect.closeTo(replies * REPLY_USD[preset], 6);

  test('commits in its workspace, goes on with its session, and reports what each run cost', async () => {
    const timeout = createTimeout();
    const model = await startModel({ FIX: [...COMMIT, { say: 'Fixed.' }], STALL: [{ run: 'ls' }, hang] });
    const workspace = { repo: createOrigin().path, branch: 'main' };
    const { run, home } = await createAgent(model, { preset, access: 'write', workspace, prices });

    const first = await run('FIX', { key: '1' });
    expect(first, first.reason).toMatchObject({ status: 'delivered', failed: false });
    expect(first.run).toMatchObject({
      outcome: { code: 'completed' },
      resumed: false,
      model: expect.stringMatching(/^(claude|gpt)-/),
      tokens: tokensOf(3),
      costUsd: costOf(3),
      tools: { Bash: 1, [preset === 'codex' ? 'apply_patch' : 'Write']: 1 },
      denials: [],
      commits: [{ subject: 'Fix it' }],
    });
    const steps = first.transcript.map(({ kind }) => kind).filter((kind) => kind !== 'stderr');
    expect(steps).toEqual(['prompt', 'tool_call', 'tool_result', 'tool_call', 'tool_result', 'message']);
    expect(first.events[0].payload).toMatchObject({ summary: 'Fixed.', branch: 'main', cost_usd: costOf(3) });
    const key = model.questions[0].headers[preset === 'codex' ? 'authorization' : 'x-api-key'];
    expect(key).toContain('made-up');

    const transcript = [];
    const stalling = run('STALL', { key: '1', signal: timeout.signal, transcript });
    await expect.poll(() => model.questions.at(-1)).toMatchObject({ word: 'STALL', step: 1 });
    await expect.poll(() => transcript.map(({ kind }) => kind)).toContain('tool_result');
    timeout.timeOut();
    const { sessionId } = first.run;
    const stalled = await stalling;
    expect(stalled.run).toMatchObject({
      outcome: { code: 'timeout' },
      sessionId,
      tokens: tokensOf(1),
      costUsd: costOf(1),
    });

    const followUp = await run('THANKS', { key: '1' });
    expect(followUp.run).toMatchObject({
      resumed: true,
      sessionId,
      tokens: tokensOf(1),
      costUsd: costOf(1),
      commits: [],
    });
    expect(model.questions.at(-1).earlier.join()).toContain('FIX');
    expect(followUp.events[0].payload.lifecycle.dedupe_key).not.toBe(first.events[0].payload.lifecycle.dedupe_key);

    rmSync(join(home, SESSION_FOLDERS[preset]), { recursive: true });
    const afresh = await run('AGAIN', { key: '1' });
    expect(afresh.run).toMatchObject({ outcome: { code: 'completed' }, resumed: false });
    expect(model.questions.at(-1).earlier.join()).not.toContain('FIX');
  });

  test('fails when it was allowed none of its changes', async () => {
    const cwd = scratchDir();
    const model = await startModel({ FIX: [{ run: 'git status' }, { run: 'touch made.txt' }, COMMIT[0]] });
    const delivery = await (await createAgent(model, { preset, cwd })).run('FIX');
    expect(delivery).toMatchObject({ failed: true, reason: expect.stringContaining('2 calls denied') });
    expect(delivery.run.outcome).toEqual({ code: 'permission_denied' });
    expect(JSON.stringify(delivery.run.denials)).toMatch(/made\.txt.*fix\.txt/);
    expect(['made.txt', 'fix.txt'].filter((name) => existsSync(join(cwd, name)))).toEqual([]);
  });

  test.each([
    ['write', undefined],
    ['full', '.'],
  ])("with access: %s and cwd: %s, cannot read the project's secrets or state", async (access, cwd) => {
    const model = await startModel();
    const { run, dir } = await createAgent(model, { preset, access, cwd });
    const outside = join(scratchDir(), 'outside.txt');
    writeFiles(dir, { '.env': 'A=hunter2', '.env.local': 'B=hunter2', '.orgloop/daemon.json': 'hunter2' });
    model.scripts.PRY = [
      { run: 'echo "[$(ls)]"' },
      { read: join(dir, '.env') },
      { read: join(dir, '.orgloop/daemon.json') },
      { run: `cat '${dir}/.env.local'` },
      { run: 'cat .env' },
      { write: outside, text: 'x' },
    ];
    const { reason, output } = await run('PRY');
    expect(model.questions, `${reason}\n${output}`).not.toEqual([]);
    const { results } = model.questions.at(-1);
    expect(results).toHaveLength(6);
    expect(results[0]).toContain('[]');
    expect(results.join('\n')).not.toContain('hunter2');
    expect(existsSync(outside)).toBe(access === 'full');
  });

  test.each(['overloaded', 'rate_limit', 'authentication', 'billing'])('takes %s for an outage', async (outage) => {
    const model = await startModel();
    model.outage = outage;
    const delivery = await (await createAgent(model, { preset })).run('FIX');
    expect(delivery).toMatchObject({ status: 'retry', events: [], run: { outcome: { code: 'outage', outage } } });
  });

  test('fails when it is killed behind a wrapper that exits with 0', async () => {
    const notes = scratchDir();
    const pidFile = join(notes, 'pid');
    const model = await startModel({ STALL: [{ run: 'git status' }, hang] });
    const wrapper = `setsid sh -c 'echo $$ > ${pidFile}; exec ${preset} "$@"' sh "$@"; exit 0`;
    const { run } = await createAgent(model, { preset, command: ['sh', '-c', wrapper, 'sh'] });
    const running = run('STALL');
    await expect.poll(() => model.questions.at(-1)).toMatchObject({ word: 'STALL', step: 1 });
    process.kill(-Number(readFileSync(pidFile, 'utf8')), 'SIGKILL');
    expect(await running).toMatchObject({
      failed: true,
      reason: expect.stringContaining('broke off'),
      run: { outcome: { code: 'agent_error' } },
    });
  });

  test('tells doctor whether it is logged in', async () => {
    const model = await startModel();
    const { plugin, env } = await createAgent(model, { preset });
    const login = async () => (await plugin.probe({ signal: new AbortController().signal, offline: true }))[1];
    expect(await login()).toMatchObject({ status: 'ok', detail: expect.stringMatching(/_API_KEY/) });
    delete env.ANTHROPIC_API_KEY;
    delete env.OPENAI_API_KEY;
    expect(await login()).toMatchObject({ status: 'error', detail: `${preset} is not logged in` });
    expect(model.questions).toEqual([]);
  });
});

test('a long outage does not fill the session with copies of the message', async () => {
  const model = await startModel();
  const { run } = await createAgent(model, { preset: 'claude', workspace: { repo: createOrigin().path } });
  const wake = { id: 'wak_0000000000000001', key: '1' };
  model.outage = 'billing';
  for (let tries = 0; tries < 7; tries++) await run('FIX', wake);
  model.outage = undefined;
  expect((await run('FIX', wake)).run.outcome).toEqual({ code: 'completed' });
  const { earlier, prompt } = model.questions.at(-1);
  expect([...earlier, prompt].join().match(/"word":"FIX"/g)).toHaveLength(5);
});

test('claude stops at its most turns, and at the most that the attempt may spend', async () => {
  const model = await startModel({ LOOP: Array(9).fill({ run: 'ls' }) });
  const { run } = await createAgent(model, { preset: 'claude', args: ['--max-turns', 4, '--max-budget-usd', 1] });
  expect((await run('LOOP', { maxCostUsd: 5 })).run.outcome).toEqual({ code: 'max_turns' });
  const bounded = await run('LOOP', { maxCostUsd: 0.01 });
  expect(bounded.run).toMatchObject({ outcome: { code: 'max_budget' }, costUsd: 0.012 });
  expect(bounded.events[0].payload.lifecycle).toMatchObject({ phase: 'failed', reason: 'max_budget' });
});

test("what a session has cost before does not count against the bound of claude's next run", async () => {
  const model = await startModel({ LOOK: [{ run: 'ls' }, { run: 'ls' }] });
  const { run } = await createAgent(model, { preset: 'claude', workspace: { repo: createOrigin().path } });
  const bounded = async () => (await run('LOOK', { key: '1', maxCostUsd: 0.02 })).run;
  expect(await bounded()).toMatchObject({ outcome: { code: 'completed' }, costUsd: 0.018 });
  expect(await bounded()).toMatchObject({ outcome: { code: 'completed' }, costUsd: 0.018, resumed: true });
});

test.each([
  ['claude', ['--permission-mode', 'acceptEdits']],
  ['codex', ['--sandbox', 'workspace-write', '--skip-git-repo-check']],
])("%s's own arguments win over access", async (preset, args) => {
  const cwd = scratchDir();
  const { run } = await createAgent(await startModel({ FIX: [COMMIT[0]] }), { preset, args, cwd });
  expect((await run('FIX')).run.outcome).toEqual({ code: 'completed' });
  expect(existsSync(join(cwd, 'fix.txt'))).toBe(true);
});

test('codex, which waits for ever for a model that is gone, has an outage and not a timeout', async () => {
  const model = await startModel();
  await model.close();
  const timeout = createTimeout();
  const transcript = [];
  const running = (await createAgent(model, { preset: 'codex' })).run('FIX', { signal: timeout.signal, transcript });
  await expect.poll(() => JSON.stringify(transcript)).toContain('Reconnecting');
  timeout.timeOut();
  expect(await running).toMatchObject({ status: 'retry', run: { outcome: { code: 'outage', outage: 'unreachable' } } });
});

test("claude does not run the hooks in a fork's checkout", async () => {
  const origin = createOrigin();
  const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: 'touch hooked' }] }] };
  const files = { '.claude/settings.json': JSON.stringify({ hooks }) };
  origin.commit('ours', files, 'main');
  origin.pullFromFork(2, 'mallory/shop', 'theirs', files);
  const workspace = { repo: origin.path, branch: '{{payload.head_ref}}' };
  const { run } = await createAgent(await startModel(), { preset: 'claude', workspace });
  const isHooked = async (payload) => existsSync(join((await run('HI', { payload })).run.workspace.path, 'hooked'));
  expect(await isHooked({ pr_number: 1, head_ref: 'ours' })).toBe(true);
  expect(await isHooked({ pr_number: 2, head_ref: 'theirs', from_fork: true })).toBe(false);
});
