import { execFileSync } from 'node:child_process';
import { cpSync, lstatSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startServer } from '../support/http';
import { createProject, scratchDir, writeFiles } from '../support/project';

const lines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');
const said = (type, content, more = {}) => ({ type, message: { role: type, content, model: 'opus' }, ...more });
const used = (id, name, input = {}) => said('assistant', [{ type: 'tool_use', id, name, input }]);

const CLAUDE_TRANSCRIPT = `${lines([
  said('user', 'An earlier request'),
  used('t0', 'Write'),
  said('user', 'Run the tests', { timestamp: '2030-01-07T09:00:00Z' }),
  used('t1', 'Bash', { command: 'npm test' }),
  said('user', [{ type: 'tool_result', tool_use_id: 't1', is_error: true, content: 'x'.repeat(400_000) }]),
  said('user', 'A note of the harness', { isMeta: true }),
  used('t2', 'Read'),
  said('assistant', [{ type: 'text', text: 'One fails.' }], { timestamp: '2030-01-07T09:00:42Z' }),
])}{"type": "cut off`;

const CODEX_TRANSCRIPT = lines([
  { type: 'response_item', payload: { type: 'function_call', name: 'shell', call_id: 'c0', arguments: '{}' } },
  { type: 'event_msg', payload: { type: 'user_message', message: 'List it' } },
  {
    type: 'response_item',
    payload: { type: 'function_call', name: 'shell', call_id: 'c1', arguments: '{"command":"ls"}' },
  },
]);

async function setUp(variables = {}) {
  const [watcher, work] = [await startServer(), scratchDir()];
  const source = ['claude-code', 'codex'];
  const project = await createProject(
    {
      'orgloop.yaml': {
        sources: [
          { id: 'claude-code', connector: '@orgloop/connector-claude-code', config: { secret: '${SIGNING}' } },
          { id: 'codex', connector: 'codex', config: { secret: '${DAEMON_ONLY}' } },
        ],
        actors: [{ id: 'watcher', connector: 'webhook', concurrency: 1, config: { url: watcher.url } }],
        routes: [
          { name: 'stops', when: { source, events: ['actor.stopped'] }, then: { actor: 'watcher' } },
          { name: 'shell', when: { source, kinds: ['tool.Bash'] }, then: { actor: 'watcher' } },
        ],
      },
      '.env': 'SIGNING=from-the-file\n',
    },
    variables,
  );
  writeFiles(work, { 'claude.jsonl': CLAUDE_TRANSCRIPT, 'codex.jsonl': CODEX_TRANSCRIPT });
  const hook = (args, input: unknown = '') =>
    project.spawn(['hook', ...args], { cwd: work, input: typeof input === 'string' ? input : JSON.stringify(input) })
      .done;
  const apply = async () => {
    const { code, all } = await project.spawn(['apply', '--auto-approve'], { env: { DAEMON_ONLY: 'unseen' } }).done;
    expect(code, all).toBe(0);
  };
  return { project, work, hook, apply, events: () => watcher.accepted().map(({ event }) => event) };
}

const SILENT = { code: 0, all: '' };

test('a turn is reported, signed, with the tools that a route takes', async () => {
  const { project, work, hook, apply, events } = await setUp();
  await apply();
  const stop = { session_id: 's1', cwd: work, hook_event_name: 'Stop', transcript_path: join(work, 'claude.jsonl') };
  expect(await hook(['claude-code-stop', '-c', project.dir], stop)).toMatchObject(SILENT);
  await expect.poll(events).toMatchObject([
    {
      provenance: { verified: true, local: true },
      payload: { summary: 'One fails.', duration_seconds: 42, model: 'opus', cwd: work, session: { cwd: work } },
    },
    { payload: { tool: { name: 'Bash', input: { command: 'npm test' }, failed: true }, session_id: 's1' } },
  ]);

  const notify = { type: 'agent-turn-complete', 'thread-id': 's2', 'last-assistant-message': null, cwd: work };
  expect(await hook(['codex-stop', '-c', project.dir, JSON.stringify(notify)])).toMatchObject(SILENT);
  const turn = { ...stop, session_id: 's3', transcript_path: join(work, 'codex.jsonl') };
  expect(await hook(['codex-stop', '-c', project.dir], turn)).toMatchObject(SILENT);
  await expect
    .poll(() => events().slice(2))
    .toMatchObject([
      { payload: { session_id: 's2' } },
      { payload: { session_id: 's3' } },
      { payload: { tool: { id: 'c1', input: { command: 'ls' } } } },
    ]);
  expect([events()[2].provenance.local, events()[2].provenance.verified]).toEqual([true, undefined]);

  for (const [args, input, message] of [
    [['claude-code-stop', '--no-such-flag'], stop, 'no-such-flag'],
    [['claude-code-stop'], '{}', 'session_id'],
    [['claude-code-stop', '--source', 'claud-code'], stop, 'Did you mean "claude-code"'],
  ]) {
    expect(await hook(args, input)).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining(message) });
  }
});

test('with no daemon the report is kept, and taken in once, even from the bare command', async () => {
  const { project, hook, apply, events } = await setUp();
  const sessions = () => events().map(({ payload }) => payload.session_id);
  expect(await hook(['claude-code-stop', '-c', project.dir], { session_id: 'kept' })).toMatchObject(SILENT);
  expect(await hook(['claude-code-stop'], { session_id: 'bare', transcript_path: '/gone' })).toMatchObject(SILENT);
  expect(await hook(['report', '-c', project.dir, '--source', 'pi'], { session_id: 'early' })).toMatchObject(SILENT);
  const spool = join(project.dir, '.orgloop/spool');
  // As after a crash between storing the event and removing its file.
  cpSync(join(spool, readdirSync(spool).sort()[0]), join(spool, '0-again.json'));
  writeFiles(spool, { '0-broken.json': '{' });

  await apply();
  await expect.poll(sessions).toEqual(['kept', 'bare']);
  // The bare command cannot sign, so this one too goes by file.
  expect(await hook(['claude-code-stop'], { session_id: 'unsigned' })).toMatchObject(SILENT);
  await expect.poll(sessions).toEqual(['kept', 'bare', 'unsigned']);
  expect(readdirSync(spool).sort()).toEqual(['0-broken.json.refused', expect.stringMatching(/\.json$/)]);

  project.write({ 'sources/pi.yaml': { sources: [{ id: 'pi', connector: 'pi' }] } });
  await apply();
  await expect.poll(() => readdirSync(spool)).toEqual(['0-broken.json.refused']);
});

test("install keeps all else in the agent's settings, and writes a command that works from anywhere", async () => {
  const { project, work, apply, events } = await setUp();
  const mine = { type: 'command', command: 'say done' };
  const others = { type: 'command', command: 'orgloop hook claude-code-stop --config /srv/other --source cc' };
  const settings = {
    model: 'opus',
    hooks: {
      Stop: [{ matcher: '', hooks: [mine, { type: 'command', command: 'orgloop hook claude-code-stop' }, others] }],
      PreToolUse: [{ matcher: 'Bash', hooks: [mine] }],
    },
  };
  const [real, link] = [join(project.home, 'dotfiles/claude.json'), join(project.home, '.claude/settings.json')];
  writeFiles(project.home, {
    'dotfiles/claude.json': `\ufeff${JSON.stringify(settings, undefined, '\t').replaceAll('\n', '\r\n')}`,
  });
  mkdirSync(join(project.home, '.claude'));
  symlinkSync(real, link);
  const saved = () => JSON.parse(readFileSync(real, 'utf8'));

  const { command } = await project.json('hook', 'install');
  expect(saved()).toEqual({
    model: 'opus',
    hooks: {
      Stop: [{ matcher: '', hooks: [mine, { type: 'command', command }, others] }],
      PreToolUse: settings.hooks.PreToolUse,
      StopFailure: [{ hooks: [{ type: 'command', command: expect.stringContaining(command), timeout: 10 }] }],
    },
  });
  expect(readFileSync(real, 'utf8')).toContain('{\r\n\t"model"');
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
  expect(await project.json('hook', 'install')).toMatchObject({ changed: false });

  await apply();
  execFileSync('sh', ['-c', command], { cwd: work, env: project.env, input: '{"session_id": "installed"}' });
  await expect.poll(events).toMatchObject([{ payload: { session_id: 'installed' } }]);

  await project.ok('hook', 'uninstall');
  expect(saved().hooks).toEqual({ ...settings.hooks, Stop: [{ matcher: '', hooks: [mine, others] }] });

  expect(await project.json('hook', 'install', 'codex', '--dir', work, '--sessions')).toMatchObject({
    file: join(work, '.codex/hooks.json'),
    events: ['Stop', 'SessionStart', 'SessionEnd'],
  });
  writeFiles(project.home, { 'dotfiles/claude.json': '{ // mine\n}' });
  expect(await project.run('hook', 'install')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('not valid JSON'),
  });
  expect(readFileSync(real, 'utf8')).toBe('{ // mine\n}');
});
