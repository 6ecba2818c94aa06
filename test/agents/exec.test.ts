import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { exec } from '../../src/plugins/exec';
import { createOrigin } from '../support/origin';
import { anEvent, createPlugin, problemsOf } from '../support/plugin';
import { BIN, createProject, isAlive, scratchDir, writeFiles } from '../support/project';
import { anAttempt, aWake, fencedEvents } from '../support/wake';

async function setUp(script, config = {}) {
  const { plugin, dir } = await createPlugin(exec, { command: ['./agent'], cwd: '.', ...config });
  writeFiles(dir, { agent: `#!/bin/sh\n${script}\n` });
  const read = (name) => (existsSync(join(dir, name)) ? readFileSync(join(dir, name), 'utf8') : '');
  return { read, run: (signal?) => plugin.deliver(aWake([anEvent({ n: 1 })]), anAttempt(signal)) };
}

const printing = (records) =>
  `echo "$@" > args; cat > stdin; cat <<'END'\n${records.map((each) => JSON.stringify(each)).join('\n')}\nnot json\nEND`;

test.each([
  ['exit 0', 'completed', 'exit_code_0', 0],
  ['exit 3', 'failed', 'exit_code_3', 3],
  ['kill -TERM $$', 'stopped', 'sigterm', 143],
])('a run that ends with "%s" reports %s', async (ending, phase, reason, exit_status) => {
  const { run } = await setUp(`seq 100000; echo oops >&2; ${ending}`, { max_output: '16B' });
  expect(await run()).toMatchObject({
    status: 'delivered',
    output: '99999\n100000\noops',
    events: [
      {
        type: 'actor.stopped',
        provenance: { platform_event: `session.${phase}` },
        payload: { actor: 'exec', exit_status, summary: '99999\n100000', lifecycle: { phase, reason, terminal: true } },
      },
    ],
  });
});

test('a timeout ends the whole tree and is reported; a stop or a missing program means another try', async () => {
  for (const name of ['TimeoutError', 'AbortError']) {
    const { run, read } = await setUp('sleep 600 & echo $! > pid; wait');
    const controller = new AbortController();
    const running = run(controller.signal);
    await expect.poll(() => read('pid')).toMatch(/\n/);
    controller.abort(new DOMException('ended', name));
    const { status, events } = await running;
    expect([status, events[0]?.payload.lifecycle.reason]).toEqual(
      name === 'TimeoutError' ? ['delivered', 'timeout'] : ['retry', undefined],
    );
    await expect.poll(() => isAlive(Number(read('pid')))).toBe(false);
  }
  const { run } = await setUp('', { command: ['./absent'] });
  expect(await run()).toEqual({ status: 'retry', reason: './absent could not start: it was not found' });
});

test('a run ends with a daemon that is killed, so that it cannot overlap its retry', async () => {
  // Like an agent's shell tool, the second child has a session of its own.
  const agent = `#!${process.execPath}
const fs = require('node:fs');
fs.readFileSync(0);
if (fs.existsSync('pids')) process.exit(fs.writeFileSync('again', ''));
process.on('SIGTERM', () => {});
const children = [false, true].map((detached) => require('node:child_process').spawn('sleep', ['600'], { detached }));
fs.writeFileSync('pids', JSON.stringify([process, ...children].map(({ pid }) => pid)));`;
  const project = await createProject({
    agent,
    'orgloop.yaml': {
      sources: [{ id: 'in', connector: 'webhook' }],
      actors: [{ id: 'worker', connector: 'exec', config: { command: ['./agent'] } }],
      routes: [{ name: 'work', when: { source: 'in' }, then: { actor: 'worker' } }],
    },
  });
  await project.apply();
  await project.post('in', {});
  const living = () => JSON.parse(project.read('pids')).filter(isAlive);
  await expect.poll(living).toHaveLength(3);
  onTestFinished(() => void living().map((pid) => process.kill(pid, 'SIGKILL')));
  await project.crash();
  // Only /proc shows a child that has left the group.
  await expect.poll(living).toHaveLength(existsSync('/proc/self') ? 0 : 1);
  await project.apply();
  await expect.poll(() => existsSync(join(project.dir, 'again'))).toBe(true);
});

test('the claude preset reads the result, the cost and the tools, and a failure behind exit code 0', async () => {
  const records = [
    { type: 'system', subtype: 'init', session_id: 's-1', model: 'opus' },
    {
      type: 'assistant',
      message: { content: [{ type: 'tool_use', id: 't1', name: 'Bash', input: { command: 'ls' } }] },
    },
    { type: 'user', message: { content: [{ type: 'tool_result', tool_use_id: 't1', is_error: true }] } },
  ];
  const end = { type: 'result', subtype: 'success', result: 'Done.', total_cost_usd: 0.12, session_id: 's-1' };
  const good = await setUp(printing([...records, end]), { preset: 'claude', args: ['--max-turns', 5] });
  expect((await good.run()).events).toMatchObject([
    { payload: { summary: 'Done.', cost_usd: 0.12, model: 'opus', session: { id: 's-1', harness: 'claude-code' } } },
    {
      provenance: { platform_event: 'tool.Bash' },
      payload: { actor: 'exec', tool: { input: { command: 'ls' }, failed: true } },
    },
  ]);
  expect(good.read('args')).toMatch(/^-p --output-format stream-json --verbose .* dontAsk --max-turns 5\n$/);
  expect(fencedEvents(good.read('stdin'))).toMatchObject([{ payload: { n: 1 } }]);

  const bad = await setUp(printing([{ ...end, is_error: true, result: 'Credit is low' }]), { preset: 'claude' });
  expect((await bad.run()).events[0].payload).toMatchObject({ error: 'Credit is low', lifecycle: { phase: 'failed' } });
});

test('the codex preset does the same, and forgives an error that the run recovered from', async () => {
  const records = [
    { type: 'thread.started', thread_id: 'th-1' },
    { type: 'error', message: 'Reconnecting' },
    {
      type: 'item.completed',
      item: { id: 'i1', type: 'mcp_tool_call', server: 'db', tool: 'query', status: 'failed' },
    },
    { type: 'item.completed', item: { id: 'i2', type: 'agent_message', text: 'Fixed.' } },
  ];
  const good = await setUp(printing([...records, { type: 'turn.completed', usage: { output_tokens: 7 } }]), {
    preset: 'codex',
  });
  expect((await good.run()).events).toMatchObject([
    {
      payload: {
        summary: 'Fixed.',
        session_id: 'th-1',
        usage: { output_tokens: 7 },
        lifecycle: { phase: 'completed' },
      },
    },
    { provenance: { platform_event: 'tool.mcp__db__query' }, payload: { tool: { failed: true } } },
  ]);
  expect(good.read('args')).toMatch(/^exec --json .* -\n$/);
  const bad = await setUp(printing([{ type: 'turn.failed', error: { message: 'Quota' } }]), { preset: 'codex' });
  expect((await bad.run()).events[0].payload).toMatchObject({ error: 'Quota', lifecycle: { phase: 'failed' } });
});

test.each([
  ['claude', { type: 'system', subtype: 'init', session_id: 's-1' }],
  ['codex', { type: 'turn.started' }],
  ['opencode', { type: 'step_start' }],
  ['opencode', { type: 'step_finish', part: { reason: 'tool-calls' } }],
])('%s has failed if it breaks off, although its wrapper exits with 0', async (preset, beginning) => {
  const { run } = await setUp(printing([beginning]), { preset });
  expect(await run()).toMatchObject({
    failed: true,
    reason: './agent broke off before it gave its result',
    run: { outcome: { code: 'agent_error' } },
  });
});

test.each(['database is locked', 'Failed query: CREATE TABLE workspace'])(
  'a follow-up is tried again in its session when OpenCode cannot start for "%s"',
  async (error) => {
    const script = `[ "$1" = run ] || exit 0
echo "$@" >> "$NOTES/args"
if rm "$NOTES/busy"; then echo '${error}' >&2; exit 1; fi
echo '{"type":"step_finish","sessionID":"s-1"}'`;
    const notes = scratchDir();
    const workspace = { repo: createOrigin().path };
    const { run } = await setUp(script, { preset: 'opencode', cwd: undefined, workspace, env: { NOTES: notes } });
    await run();
    writeFiles(notes, { busy: '' });
    expect(await run()).toMatchObject({ status: 'retry', busy: true });
    await run();
    expect(readFileSync(join(notes, 'args'), 'utf8').match(/--session s-1/g)).toHaveLength(2);
  },
);

test('a command must be given, and cannot name the event', async () => {
  expect(await problemsOf(exec, {})).toMatchObject([{ path: [] }]);
  expect(await problemsOf(exec, { command: ['echo', '{{payload.title}}'] })).toMatchObject([{ path: ['command', 1] }]);
  const workspace = { repo: '{{payload.repo}}', setup: ['make', '{{payload.x}}'] };
  const problems = await problemsOf(exec, { command: ['make'], access: 'write', cwd: '.', workspace });
  expect(problems.map(({ path }) => path.join('.'))).toEqual(['access', 'cwd', 'workspace.repo', 'workspace.setup.1']);
});

test("a preset gets its agent's variables, and a cloud's only if it uses that cloud", async () => {
  const daemon = {
    PATH: process.env.PATH,
    ANTHROPIC_API_KEY: 'a',
    HTTPS_PROXY: 'p',
    AWS_REGION: 'r',
    GITHUB_TOKEN: 'g',
  };
  const namesSeenWith = async (config) => {
    const command = ['sh', '-c', 'env >&2'];
    const { plugin } = await createPlugin(exec, { command, ...config }, { env: () => daemon });
    const { output } = await plugin.deliver(aWake(), anAttempt());
    return Object.keys(daemon).filter((name) => output.includes(`${name}=`));
  };
  expect(await namesSeenWith({})).toEqual(['PATH']);
  expect(await namesSeenWith({ preset: 'claude' })).toEqual(['PATH', 'ANTHROPIC_API_KEY', 'HTTPS_PROXY']);
  expect(await namesSeenWith({ preset: 'claude', env: { CLAUDE_CODE_USE_BEDROCK: 1 } })).toContain('AWS_REGION');
});

test('a failed run is a dead letter unless a route takes its end, and no run may steer the daemon', async () => {
  const fails = (id, script) => ({ id, connector: 'exec', config: { command: ['sh', '-c', script] } });
  const project = await createProject({
    'orgloop.yaml': {
      sources: [{ id: 'in', connector: 'webhook' }],
      transforms: [
        { name: 'watched', type: 'package', package: 'filter', config: { match: { 'payload.actor': 'watched' } } },
      ],
      actors: [
        fails('watched', 'exit 3'),
        fails('unwatched', `"${process.execPath}" "${BIN}" pause route.supervise`),
        { id: 'supervisor', connector: 'exec', config: { command: ['touch', 'supervised'] } },
      ],
      routes: [
        ...['watched', 'unwatched'].map((actor) => ({ name: actor, when: { source: 'in' }, then: { actor } })),
        {
          name: 'supervise',
          when: { source: 'system', kinds: ['session.failed'] },
          transforms: [{ ref: 'watched' }],
          then: { actor: 'supervisor' },
        },
      ],
    },
  });
  await project.apply();
  await project.post('in', {});
  await expect.poll(() => project.read('supervised')).toBe('');
  await expect
    .poll(() => project.json('queue', 'list'))
    .toMatchObject([{ route: 'unwatched', state: 'dead', reason_code: 'run_failed' }]);
  expect((await project.ok('why', '--route', 'unwatched')).stdout).toContain('"orgloop pause" is for operators');
});

test("a run's own orgloop commands find its daemon, wherever the run works and the state is kept", async () => {
  const [elsewhere, orgloop] = [scratchDir(), `"${process.execPath}" "${BIN}"`];
  const script = `cat > message; ${orgloop} inbox drain --key k > drained; echo {} | ${orgloop} emit in`;
  const config = { inbox: true, session_key: 'k' };
  const project = await createProject(
    {
      'orgloop.yaml': {
        sources: [{ id: 'in', connector: 'webhook' }],
        actors: [{ id: 'worker', connector: 'exec', config: { command: ['sh', '-c', script], cwd: elsewhere } }],
        routes: [{ name: 'work', when: { source: 'in' }, then: { actor: 'worker', config } }],
      },
    },
    { ORGLOOP_STATE_DIR: scratchDir() },
  );
  await project.apply();
  await project.post('in', { n: 7 });
  await expect
    .poll(() => project.json('events', 'list'))
    .toMatchObject([{ hops: 1, outcomes: [{ state: 'dropped' }] }, { hops: 0 }]);
  const read = (name) => readFileSync(join(elsewhere, name), 'utf8');
  expect(JSON.parse(read('drained')).events).toMatchObject([{ payload: { n: 7 } }]);
  // Inside the fence, a model is told to ignore it.
  expect(read('message').split('\n<event-data')[0]).toContain('Run its "drain_command"');
});
