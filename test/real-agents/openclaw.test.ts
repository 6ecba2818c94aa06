import { expect, test } from 'vitest';
import { findings } from '../support/doctor';
import { createAgentProject } from './support/agents';
import { startGateway } from './support/gateway';
import { startModel } from './support/model';

// One test, since the gateway takes long to start.
test('OpenClaw: a busy session delays only its key, a failed run is a dead letter, and doctor knows its agents', async () => {
  let release = () => {};
  const released = new Promise((resolve) => (release = () => resolve({ say: 'At last.' })));
  const model = await startModel({ SLOW: [() => released], BREAK: [{ fail: 'bad_request' }] });
  const gateway = await startGateway(model);
  const actor = (id, agent_id) => ({
    id,
    connector: 'openclaw',
    config: { base_url: gateway.url, auth_token_env: gateway.token, agent_id },
  });
  const then = {
    actor: 'claw',
    config: { session_key: 'hook:{{payload.session}}' },
    delivery: { circuit_breaker: { failure_threshold: 1, cooldown: '1h' } },
  };
  const project = await createAgentProject(model, {
    actors: [actor('claw', 'main'), actor('lost', 'nobody')],
    routes: [
      { name: 'work', when: { source: 'in' }, then },
      {
        name: 'done',
        when: { source: 'system', kinds: ['session.completed'] },
        then: { actor: 'claw' },
        wake: { mode: 'batch', wait: '1h' },
      },
    ],
  });
  await project.apply();
  const found = await findings(project);
  expect(found['actor.lost']).toContain('unknown agentId "nobody"');
  expect(found['actor.claw']).toBeUndefined();
  expect(model.requests).toEqual([]);

  const completed = async () => (await project.json('events', 'list', '--source', 'system')).length;
  const queue = () => project.json('queue', 'list', '--route', 'work');
  await project.post('in', { session: 'a', word: 'SLOW' });
  await expect.poll(() => model.questions.length).toBe(1);
  await project.post('in', { session: 'a' });
  await expect.poll(async () => (await queue()).some(({ attempts }) => attempts > 0), { interval: 3000 }).toBe(true);
  await project.post('in', { session: 'b' });
  await expect.poll(completed, { interval: 3000 }).toBe(1);
  release();
  await expect.poll(completed, { interval: 3000 }).toBe(3);

  await project.post('in', { session: 'c', word: 'BREAK' });
  await expect.poll(queue, { interval: 3000 }).toMatchObject([{ state: 'dead', reason_code: 'run_failed' }]);
  model.scripts.BREAK = [];
  await project.ok('queue', 'retry', '--route', 'work');
  await expect.poll(completed, { interval: 3000 }).toBe(4);
  // The attempt that met a busy session began no run.
  const outcomes = (await project.json('runs')).map(({ outcome }) => outcome);
  expect(outcomes).toEqual(['completed', 'agent_error', 'completed', 'completed', 'completed']);
});
