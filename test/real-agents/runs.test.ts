// Real agents that use `orgloop mcp`, and whose runs are stored, cancelled and waited for.
import { describe, expect, test } from 'vitest';
import { createAgentProject, PRESETS } from './support/agents';
import { KEYS } from './support/homes';
import { hang, startModel } from './support/model';

const PRICES = { input: 3, output: 15 };
const work = { name: 'work', when: { source: 'in', kinds: ['unknown'] }, then: { actor: 'engineer' } };

describe.each(PRESETS)('%s', (preset) => {
  const engineer = (config) => ({ id: 'engineer', connector: 'exec', config: { preset, prices: PRICES, ...config } });
  const tool = (name, input = {}) => ({
    tool: `${preset === 'opencode' ? 'orgloop_' : 'mcp__orgloop__'}${name}`,
    input,
  });

  test('uses the four tools with read access, and the run is stored', async () => {
    const model = await startModel({
      PLEASE: [
        tool('inbox_drain', { key: 'mail' }),
        tool('emit', { source: 'in', kind: 'review.finished', payload: { verdict: 'good' } }),
        tool('status'),
        tool('why'),
        { say: 'All four work.' },
      ],
    });
    const inbox = { inbox: true, session_key: 'mail', launch_prompt: 'Sort the mail.' };
    const mail = { name: 'mail', when: { source: 'in', kinds: ['mail'] }, then: { actor: 'engineer', config: inbox } };
    const project = await createAgentProject(model, { actors: [engineer()], routes: [work, mail] });
    await project.apply();
    await project.ok('pause', 'route.mail');
    await project.post('in', { type: 'mail', subject: 'Lunch' });
    await project.post('in', { word: 'PLEASE' });
    await expect.poll(() => project.json('runs')).toMatchObject([{ outcome: 'completed' }]);

    const [drained, emitted, status, why] = model.questions.at(-1).results;
    expect(drained).toMatch(/Sort the mail\..*1 event drained, 0 remaining.*Lunch/s);
    expect(status).toMatch(/Running.*run_\w+ +work → engineer/s);
    expect(why).toMatch(/work → engineer.*Run run_\w+ +running/s);
    expect(await project.json('inbox', 'status')).toEqual({ sessions: [] });
    const { record } = await project.json('why', /evt_\w+/.exec(emitted)[0]);
    expect(record).toMatchObject({
      hops: 1,
      event: { provenance: { platform_event: 'review.finished', author: 'engineer' } },
    });

    const run = await project.json('runs', 'show');
    expect(run).toMatchObject({ model: expect.any(String), tokens: { input: 5000, output: 500 } });
    expect(run.costUsd).toBeGreaterThan(0);
    expect(Object.values(run.tools)).toEqual([1, 1, 1, 1]);
    expect(run.transcript.filter(({ kind }) => kind === 'tool_result').at(-1).text).toContain('work → engineer');
    expect(run.transcript.findLast(({ kind }) => kind === 'message').text).toBe('All four work.');
  });

  test('a run that is cancelled keeps its cost, and stop waits for another', async () => {
    let answer: (step: object) => void;
    const model = await startModel({
      STUCK: [{ run: 'env | grep -e API_KEY -e ORGLOOP_MCP_TOKEN; echo printed' }, hang],
      SLOW: [() => new Promise((resolve) => (answer = resolve))],
    });
    const project = await createAgentProject(model, { actors: [engineer({ access: 'write' })], routes: [work] });
    await project.apply();
    const stuck = (await project.post('in', { word: 'STUCK' })).body.event_id;
    await project.post('in', { word: 'SLOW' });
    await expect.poll(() => model.questions.length).toBe(3);

    const cancelled = await project.json('runs', 'cancel', stuck);
    expect(cancelled).toMatchObject({ outcome: 'cancelled', tokens: { input: 1000 } });
    expect(cancelled.costUsd).toBeGreaterThan(0);
    const { stdout: shown } = await project.ok('runs', 'show', stuck);
    expect(shown).toContain('│ printed');
    for (const secret of [KEYS.anthropic, KEYS.openai, 'olr_']) expect(shown).not.toContain(secret);

    const stop = project.spawn(['stop']);
    await expect.poll(() => stop.output.stderr).toContain('Waiting for 1 run to end');
    answer({ say: 'Done.' });
    expect((await stop.done).code).toBe(0);
    expect((await project.json('runs')).map(({ outcome }) => outcome).sort()).toEqual(['cancelled', 'completed']);
    expect(await project.json('queue')).toEqual([]);
  });

  test('a stopping daemon stores events but starts no wake, and --now leaves its run for the next start', async () => {
    const model = await startModel({ STUCK: [{ run: 'git status' }, hang] });
    const project = await createAgentProject(model, { actors: [engineer()], routes: [work] });
    await project.apply();
    await project.post('in', { word: 'STUCK' });
    await expect.poll(() => model.questions.length).toBe(2);

    const stop = project.spawn(['stop']);
    await expect.poll(() => stop.output.stderr).toContain('Waiting for 1 run to end');
    await project.post('in', { word: 'LATER' });
    const reasons = async () => (await project.json('queue')).map(({ reason_code }) => reason_code);
    await expect.poll(reasons).toContain('daemon_stopping');
    await project.ok('stop', '--now');
    expect((await stop.done).code).toBe(0);
    expect(await project.json('runs')).toMatchObject([{ outcome: 'interrupted', tokens: { input: 1000 } }]);

    model.scripts.STUCK = [];
    await project.apply();
    const completed = async () => (await project.json('runs')).filter(({ outcome }) => outcome === 'completed');
    await expect.poll(completed).toHaveLength(2);
  });
});

test('Codex runs without the tools once they are turned off', async () => {
  const model = await startModel({ PLEASE: [{ tool: 'mcp__orgloop__status', input: {} }] });
  const config = { preset: 'codex', args: ['-c', 'mcp_servers.orgloop.enabled=false'] };
  const project = await createAgentProject(model, {
    actors: [{ id: 'engineer', connector: 'exec', config }],
    routes: [work],
  });
  await project.apply();
  await project.post('in', { word: 'PLEASE' });
  await expect.poll(() => project.json('runs')).toMatchObject([{ outcome: 'completed' }]);
  expect(model.questions.at(-1).results[0]).toContain('is not a function');
});
