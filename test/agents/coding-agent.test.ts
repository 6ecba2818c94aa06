import { expect, test } from 'vitest';
import { claudeCode, codex, piRust } from '../../src/plugins/coding-agent';
import { aRequest } from '../../src/sdk/public/testing';
import { createPlugin } from '../support/plugin';

async function eventsOf(definition, body, config = {}) {
  const { plugin } = await createPlugin(definition, config, { name: 'laptop' });
  return plugin.receive(aRequest(body)).events;
}

test.each([
  [{ hook_type: 'start' }, 'started session'],
  [{}, 'completed session success exit_code_0'],
  [{ exit_status: '2' }, 'failed session failure exit_code_2'],
  [{ exit_status: 130 }, 'stopped session cancelled sigint'],
  [{ exit_status: 139 }, 'stopped session cancelled signal_11'],
  [{ hook_event_name: 'SessionStart', source: 'startup' }, 'started session'],
  [{ hook_event_name: 'Stop', background_tasks: [] }, 'completed turn success turn_ended'],
  [{ hook_event_name: 'Stop', background_tasks: [{}] }, 'active turn background_tasks'],
  [{ hook_event_name: 'StopFailure', error: 'rate_limit' }, 'failed turn failure rate_limit'],
  [{ hook_event_name: 'SubagentStop' }, 'active turn subagent_stopped'],
  [{ hook_event_name: 'SessionEnd', reason: 'logout' }, 'stopped session unknown logout'],
])('%j is: %s', async (body, expected) => {
  const [{ type, provenance, payload }] = await eventsOf(claudeCode, { session_id: 's', ...body });
  const { phase, scope, outcome, reason, terminal } = payload.lifecycle;
  expect([phase, scope, outcome, reason].filter(Boolean).join(' ')).toBe(expected);
  expect([type, terminal]).toEqual(outcome ? ['actor.stopped', true] : ['resource.changed', false]);
  expect(provenance.platform_event).toBe(`session.${phase}`);
});

test("a wrapper's report gives every field of OrgLoop 0.7.9's event", async () => {
  const body = { session_id: 's', cwd: '/w', summary: 'Done', duration_seconds: 9, meta: { ticket: 7 } };
  const [{ provenance, payload }] = await eventsOf(claudeCode, body, { harness: 'other', hook_type: 'post-exit' });
  expect(provenance).toEqual({
    ...{ platform: 'laptop', platform_event: 'session.completed', author: 'laptop', author_type: 'bot' },
    ...{ session_id: 's', working_directory: '/w' },
  });
  expect(payload).toMatchObject({
    ...{ ...body, working_directory: '/w', exit_status: 0, transcript_path: '', model: '' },
    lifecycle: { dedupe_key: 'laptop:s:completed' },
    session: { id: 's', adapter: 'laptop', harness: 'other', cwd: '/w', exit_status: 0, meta: { ticket: 7 } },
  });
  expect((await eventsOf(piRust, body))[0].payload.session).toMatchObject({ adapter: 'pi-rust', harness: 'pi-rust' });
});

test('turns of one session are told apart, and one turn heard twice is not', async () => {
  const notify = { type: 'agent-turn-complete', 'thread-id': 's', 'turn-id': '1', 'last-assistant-message': 'Done' };
  const hook = { hook_event_name: 'Stop', session_id: 's', turn_id: '1', last_assistant_message: 'Done' };
  const unnumbered = { ...hook, turn_id: undefined };
  const bodies = [notify, hook, { ...hook, turn_id: '2' }, { ...hook, stop_hook_active: true }, unnumbered, unnumbered];
  const events = (await Promise.all(bodies.map((body) => eventsOf(codex, body)))).flat();
  const keys = events.map(({ payload }) => payload.lifecycle.dedupe_key);
  expect([keys[0], events[0].deliveryId]).toEqual([keys[1], events[1].deliveryId]);
  expect(new Set(keys).size).toBe(5);
});

test('a request that names no session, or no clear status, is refused; other hook events give nothing', async () => {
  for (const body of [[], { cwd: '/w' }, { session_id: 's', exit_status: 'failed' }]) {
    await expect(eventsOf(codex, body)).rejects.toMatchObject({ status: 400 });
  }
  await expect(eventsOf(codex, { session_id: 's' }, { secret: 'shh' })).rejects.toMatchObject({ status: 401 });
  expect(await eventsOf(codex, { session_id: 's', hook_event_name: 'PreToolUse' })).toEqual([]);
});
