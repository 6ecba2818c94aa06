import { expect, test } from 'vitest';
import { createClockedProject } from '../support/daemon';
import { startServer } from '../support/http';

const builtIn = (name, plugin, config, more) => ({ name, type: 'package', package: plugin, config, ...more });
const script = (name, more) => ({ name, type: 'script', script: 'crash.sh', ...more });
const BROKEN_JQ = { jq: '.payload.missing[]' };

/** By route: its actor, its step, and what becomes of an event on which that step fails. */
const CASES = {
  'to-webhook': ['hook', { ref: 'unset' }, 'woken'],
  'to-exec': ['run', { ref: 'unset' }, 'held'],
  'passes-by-definition': ['run', { ref: 'passing' }, 'woken'],
  'passes-by-step': ['run', { ref: 'unset', on_error: 'pass' }, 'woken'],
  guard: ['hook', { ref: 'gate' }, 'held'],
  'guard-passes': ['hook', { ref: 'gate', on_error: 'pass' }, 'woken'],
  jq: ['run', { ref: 'jq' }, 'dropped'],
  'jq-holds': ['hook', { ref: 'jq-holding' }, 'held'],
  'jq-passes': ['hook', { ref: 'jq', on_error: 'pass' }, 'woken'],
};

test('a step that fails follows on_error or its default, and both the status and a route test report it', async () => {
  const hook = await startServer();
  const project = await createClockedProject({
    'crash.sh': '#!/bin/sh\necho no such module >&2\nexit 3\n',
    'orgloop.yaml': {
      sources: [{ id: 'in', connector: 'webhook' }],
      actors: [
        { id: 'hook', connector: 'webhook', config: { url: hook.url } },
        { id: 'run', connector: 'exec', config: { command: ['true'] } },
      ],
      transforms: [
        script('unset'),
        script('passing', { on_error: 'pass' }),
        builtIn('gate', 'agent-gate', { binary_path: '/bin/false' }),
        builtIn('jq', 'filter', BROKEN_JQ),
        builtIn('jq-holding', 'filter', BROKEN_JQ, { on_error: 'hold' }),
      ],
      routes: Object.entries(CASES).map(([name, [actor, step]]) => ({
        name,
        when: { source: 'in' },
        transforms: [step],
        then: { actor },
      })),
    },
    'tests/guard.yaml': {
      tests: [{ name: 'nobody runs', events: [{ source: 'in', repeat: 2 }], expect: [{ route: 'to-exec', wakes: 0 }] }],
    },
  });
  await project.post('in', {});
  await project.settle();
  const [{ event, outcomes }] = await project.api().events({ source: 'in', limit: 1 });
  expect(Object.fromEntries(outcomes.map(({ route, state }) => [route, state]))).toEqual(
    Object.fromEntries(Object.entries(CASES).map(([name, [, , state]]) => [name, state])),
  );

  const failedSteps = async () =>
    (await project.api().status()).routes.find(({ name }) => name === 'to-webhook').failedSteps;
  const text = 'crash.sh exited with 3: no such module';
  expect(await failedSteps()).toMatchObject([{ transform: 'unset', action: 'pass', count: 1, event: event.id, text }]);
  expect((await project.run('status')).stdout).toMatch(/Its step unset has failed on 1 event.*went on unchecked/);
  expect((await project.ok('test')).stdout).toContain(`unset failed on 2 events of to-exec (on_error: hold): ${text}`);

  await project.apply({ 'crash.sh': '#!/bin/sh\ncat\n' });
  expect(await failedSteps()).toBeUndefined();
});
