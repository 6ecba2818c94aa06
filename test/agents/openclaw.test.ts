import { expect, test } from 'vitest';
import { openclaw } from '../../src/plugins/openclaw';
import { startGateway } from '../support/openclaw';
import { anEvent, createPlugin } from '../support/plugin';
import { anAttempt, aWake, fencedEvents } from '../support/wake';

const SESSIONS = { allowRequestSessionKey: true, allowedSessionKeyPrefixes: ['hook:'] };

async function setUp(hooks = {}, config = {}) {
  const gateway = await startGateway(hooks);
  const written = { base_url: gateway.url, auth_token_env: gateway.token, agent_id: 'engineering', ...config };
  const { plugin, warnings } = await createPlugin(openclaw, written);
  const probe = () => plugin.probe({ signal: AbortSignal.timeout(60_000), offline: false });
  return { gateway, warnings, probe, send: (wake) => plugin.deliver(wake, anAttempt()) };
}

test('a gateway with default settings runs the agent once, whatever happens to the reply', async () => {
  const { gateway, send } = await setUp();
  const wake = aWake([anEvent({ n: 1 })], { prompt: 'Review it.', config: { model: '', wake_mode: 'queue' } });
  gateway.faults.push(409, 503, 'lose-reply');
  const tries = [await send(wake), await send(wake), await send(wake)];
  expect(tries.map(({ status, busy = false }) => `${status} ${busy}`)).toEqual([
    'retry true',
    'retry true',
    'retry false',
  ]);
  expect(await send(wake)).toMatchObject({
    status: 'delivered',
    reason: 'run run-1',
    events: [{ type: 'actor.stopped' }],
  });
  expect(gateway.runs).toMatchObject([
    { agentId: 'engineering', deliver: false, wakeMode: 'next-heartbeat', headers: { 'x-orgloop-wake': wake.id } },
  ]);
  expect(fencedEvents(gateway.runs[0].message)).toEqual(wake.events);

  await send(aWake(undefined, { config: { channel: 'slack', to: '#ops' } }));
  expect(gateway.runs[1]).toMatchObject({ deliver: true, channel: 'slack', to: '#ops' });
  expect(await send(aWake(undefined, { config: { deliver: true, channel: 'slack' } }))).toMatchObject({
    status: 'rejected',
    reason: expect.stringContaining('given together'),
  });
});

test('a failed run is reported, and sending its wake again makes a new run', async () => {
  const { gateway, send } = await setUp();
  const wake = aWake();
  gateway.faults.push('fail-run');
  expect(await send(wake)).toMatchObject({
    failed: true,
    events: [{ provenance: { platform_event: 'session.failed' } }],
  });
  expect(await send(wake)).toMatchObject({ failed: false, reason: 'run run-2' });
});

test('a session key keeps context, and a gateway that forbids it still gets the event', async () => {
  const wakes = [1, 2].map((n) => aWake([anEvent({ n })], { config: { session_key: 'hook:pr:7' } }));
  const [open, closed] = [await setUp(SESSIONS), await setUp()];
  for (const wake of wakes) {
    await open.send(wake);
    expect((await closed.send(wake)).reason).toContain('hooks.allowRequestSessionKey');
  }
  expect(open.gateway.runs[1].context).toEqual([open.gateway.runs[0].message]);
  expect(closed.gateway.runs.map(({ context }) => context)).toEqual([[], []]);
  expect([open.warnings.length, closed.warnings.length]).toEqual([0, 1]);
});

test('only a trusted event chooses its session', async () => {
  const { gateway, send } = await setUp(SESSIONS);
  const asking = (trust, key = 'hook:caller', agent = 'engineering') =>
    anEvent(
      { session: { meta: { openclaw_callback_session_key: key, openclaw_callback_agent_id: agent } } },
      { provenance: { platform: 'pi', ...trust } },
    );
  const wakes = [
    [asking({})],
    [asking({}, 'hook:caller', 'main')],
    [asking({ verified: true })],
    [asking({ local: true })],
    [asking({ local: true }, 'agent:main')],
    [asking({}), asking({ local: true })],
  ];
  for (const events of wakes) await send(aWake(events, { config: { session_key: 'hook:route' } }));
  expect(gateway.runs.map(({ sessionKey }) => sessionKey.slice(5))).toEqual(
    'route route caller caller route route'.split(' '),
  );
  expect((await send(aWake([asking({ verified: true }, 'hook:caller', 'main')]))).status).toBe('skipped');

  gateway.faults.push('lose-reply');
  expect((await send(aWake([asking({ local: true })]))).status).toBe('retry');
  expect(gateway.runs).toHaveLength(7);
});

test('the largest batch goes whole, and a larger event is abridged rather than lost', async () => {
  const { gateway, send } = await setUp();
  const batch = Array.from({ length: 8 }, () => anEvent({ text: '"'.repeat(openclaw.maxWakeBytes / 16 - 100) }));
  const huge = anEvent({ title: 'Crash', log: 'é\u200b'.repeat(400_000) });
  for (const events of [batch, [huge]]) await send(aWake(events, { prompt: 'p'.repeat(50_000) }));
  expect(fencedEvents(gateway.runs[0].message)).toEqual(batch);
  expect(fencedEvents(gateway.runs[1].message)).toMatchObject([
    { id: huge.id, abridged: true, payload: { title: 'Crash' } },
  ]);
  expect((await send(aWake(undefined, { prompt: 'p'.repeat(300_000) }))).status).toBe('rejected');
});

test('the probe tells a wrong token and a wrong path apart, and wakes nobody', async () => {
  const good = await setUp({}, { auth_token_env: undefined, token_command: ['echo', 'hook-token'] });
  const [wrong, off] = [await setUp({}, { auth_token_env: 'other' }), await setUp({}, { hooks_path: '/off' })];
  expect(await good.probe()).toMatchObject([{ category: 'credential', status: 'ok' }]);
  expect(await wrong.probe()).toMatchObject([{ category: 'credential', status: 'error' }]);
  expect(await off.probe()).toMatchObject([{ category: 'service', fix: expect.stringContaining('hooks.enabled') }]);
  expect(await wrong.send(aWake())).toMatchObject({ status: 'retry', reason: expect.stringContaining('hooks.token') });
  const lost = await setUp({}, { agent_id: 'nobody' });
  expect(await lost.probe()).toMatchObject([{ status: 'ok' }, { status: 'error' }]);
  expect([...good.gateway.runs, ...lost.gateway.runs]).toEqual([]);
});
