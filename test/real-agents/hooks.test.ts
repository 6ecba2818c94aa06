// Agents that their user runs, and that report through the hook that orgloop installed.
import { execFile } from 'node:child_process';
import { expect, test } from 'vitest';
import { findings } from '../support/doctor';
import { startServer } from '../support/http';
import { scratchDir } from '../support/project';
import { createAgentProject } from './support/agents';
import { KEYS, variablesFor } from './support/homes';
import { startModel } from './support/model';

const KINDS = ['session.started', 'session.completed', 'session.failed', 'session.stopped', 'tool.Bash'];

async function setUp(connector, model) {
  const listener = await startServer();
  const project = await createAgentProject(model, {
    sources: [{ id: 'agent', connector }],
    actors: [{ id: 'listener', connector: 'webhook', config: { url: listener.url } }],
    routes: [{ name: 'hear', when: { source: 'agent', kinds: KINDS }, then: { actor: 'listener' } }],
  });
  await project.apply();
  await project.ok('hook', 'install', connector, '--sessions');
  const options = { cwd: scratchDir(), env: { ...project.env, ...variablesFor(model), CODEX_API_KEY: KEYS.openai } };
  const events = () => listener.accepted().map(({ event }) => event);
  return {
    project,
    events,
    kinds: () =>
      events()
        .map(({ provenance }) => provenance.platform_event)
        .sort(),
    run: (command, ...args) => new Promise((resolve) => execFile(command, args, options, resolve).stdin.end()),
  };
}

function expectDistinctKeys(events) {
  const keys = events.flatMap(({ payload }) => payload.lifecycle?.dedupe_key ?? []);
  expect(new Set(keys).size).toBe(keys.length);
}

test('each event of a Claude Code session arrives once, also when it is resumed and then fails', async () => {
  const model = await startModel({ LOOK: [{ run: 'ls' }] });
  const { project, run, events, kinds } = await setUp('claude-code', model);
  await run('claude', '-p', 'LOOK');
  await expect.poll(kinds).toEqual(['session.completed', 'session.started', 'session.stopped', 'tool.Bash']);

  model.outage = 'billing';
  await run('claude', '-p', '--resume', events()[0].payload.session_id, 'Again');
  await expect.poll(kinds).toHaveLength(7);
  expect(events().filter(({ payload }) => payload.lifecycle?.phase === 'failed')).toMatchObject([
    { payload: { lifecycle: { reason: 'billing_error' } } },
  ]);
  expectDistinctKeys(events());
  expect((await findings(project))['source.agent']).toBeUndefined();
});

test("Codex's hook gives its commands and its session's end, and doctor names it until it is trusted", async () => {
  const model = await startModel({ LOOK: [{ run: 'ls' }] });
  const { project, run, events, kinds } = await setUp('codex', model);
  expect((await findings(project))['source.agent']).toMatch(
    /^error: Codex skips the Stop, SessionStart, SessionEnd hook/,
  );

  const codex = ['codex', 'exec', '--skip-git-repo-check', '--dangerously-bypass-hook-trust'];
  await run(...codex, 'LOOK');
  await expect.poll(kinds).toEqual(['session.completed', 'session.started', 'session.stopped', 'tool.Bash']);
  expect(events().find(({ payload }) => payload.tool).payload.tool).toMatchObject({ input: { command: 'ls' } });

  await run(...codex, 'resume', events()[0].payload.session_id, 'Again');
  await expect.poll(kinds).toHaveLength(7);
  expectDistinctKeys(events());
});

test('a run that exec started stops once, although the hook is installed', async () => {
  const model = await startModel();
  const project = await createAgentProject(
    model,
    {
      sources: [
        { id: 'in', connector: 'webhook' },
        { id: 'agent', connector: 'claude-code' },
      ],
      actors: [{ id: 'engineer', connector: 'exec', config: { preset: 'claude' } }],
      routes: [{ name: 'work', when: { source: 'in' }, then: { actor: 'engineer' } }],
    },
    { watch: 'system' },
  );
  await project.apply();
  await project.ok('hook', 'install', 'claude-code');
  await project.post('in', {});
  await expect.poll(project.stops).toHaveLength(1);
  expect(await project.json('events', 'list', '--source', 'agent')).toEqual([]);
});
