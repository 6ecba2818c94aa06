import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseTemplate, renderTemplate } from '../../src/base/template';
import { docker } from '../../src/plugins/docker';
import { anEvent, createPlugin } from '../support/plugin';
import { createProject, scratchDir, writeFiles } from '../support/project';
import { anAttempt, aWake } from '../support/wake';

/** Stand-ins that record their arguments. They are alone on the PATH, so a real Docker is never reached. */
function installTools() {
  const bin = scratchDir();
  const script = `#!/bin/sh
echo "\${0##*/} $*" >> ${bin}/calls
case "$*" in
  *broken*) echo 'No such container' >&2; exit 1;;
  *running*) echo 'ERROR: node(s) already exist for a cluster with the name "running"' >&2; exit 1;;
esac`;
  writeFiles(bin, { docker: script, kind: script });
  const log = join(bin, 'calls');
  return { bin, calls: () => (existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : []) };
}

async function start() {
  const { bin, calls } = installTools();
  const created = await createPlugin(docker, { container_name: 'web' }, { env: () => ({ PATH: bin }) });
  function deliver(rawConfig, payload = {}) {
    const event = anEvent(payload);
    const fill = (value) => (typeof value === 'string' ? renderTemplate(parseTemplate(value), event) : value);
    const config = Object.fromEntries(Object.entries(rawConfig).map(([key, value]) => [key, fill(value)]));
    return created.plugin.deliver(aWake([event], { rawConfig, config }), anAttempt());
  }
  return { ...created, calls, deliver };
}

test('each action runs its command, whatever the payload says', async () => {
  const { deliver, calls, dir, clock } = await start();
  const payload = {
    action: 'cluster.shutdown',
    container_name: 'db',
    cluster_name: 'prod',
    config_path: 'x',
    delay: 999,
  };
  await deliver({ action: 'container.start' }, payload);
  await deliver({ action: 'cluster.start', config_path: 'kind.yaml' }, payload);
  await deliver({ action: 'cluster.shutdown', cluster_name: 'pr-{{payload.delay}}' }, payload);
  const delayed = deliver({ action: 'container.stop', delay: 30 });
  expect(await deliver({ action: 'cluster.start', cluster_name: 'running' })).toMatchObject({ status: 'delivered' });
  clock.advance(30_000);
  await delayed;
  expect(calls()).toEqual([
    'docker start web',
    `kind create cluster --name kind --config ${dir}/kind.yaml`,
    'kind delete cluster --name pr-999',
    'kind create cluster --name running',
    'docker stop web',
  ]);
  expect(await deliver({ action: 'container.stop', container_name: 'broken' })).toMatchObject({
    status: 'retry',
    reason: 'docker stop exited with 1: No such container',
  });
});

test.each([
  [{}, 'container.stop', 'sets no "action"'],
  [{ action: '{{payload.it}}' }, 'container.stop', 'only from a list'],
  [{ action: '{{payload.it}}', allow: { action: ['container.*'] } }, 'cluster.shutdown', 'not in the route'],
  [{ action: 'container.stop', container_name: '{{payload.it}}' }, '--help', 'not a valid'],
  [{ action: 'container.stop', container_name: '{{payload.it}}' }, '', 'not a valid'],
  [
    { action: 'cluster.start', config_path: 'k/{{payload.it}}', allow: { config_path: ['k/**'] } },
    '../x',
    'not in the route',
  ],
  [{ action: 'container.stop', delay: '{{payload.it}}' }, 'soon', 'not a number'],
])('%j refuses %j', async (route, it, reason) => {
  const { deliver, calls } = await start();
  expect(await deliver(route, { it, action: it })).toEqual({
    status: 'rejected',
    reason: expect.stringContaining(reason),
  });
  expect(calls()).toEqual([]);
});

test('through the daemon, an event chooses within what its route allows', async () => {
  const { bin, calls } = installTools();
  const manifest = (config) => ({
    'orgloop.yaml': {
      sources: [{ id: 'in', connector: 'webhook' }],
      actors: [{ id: 'box', connector: '@orgloop/connector-docker', concurrency: 1 }],
      routes: [{ name: 'previews', when: { source: 'in' }, then: { actor: 'box', config } }],
    },
  });
  const project = await createProject(manifest({ action: 'container.stpo' }), { PATH: bin });
  expect((await project.run('validate')).all).toContain('Did you mean "container.stop"?');
  const allow = { action: ['container.*'], container_name: ['preview-*'] };
  await project.apply(manifest({ action: 'container.{{payload.verb}}', container_name: '{{payload.name}}', allow }));
  await project.post('in', { verb: 'stop', name: 'database' });
  await project.post('in', { verb: 'stop', name: 'preview-7' });
  await expect.poll(calls).toEqual(['docker stop preview-7']);
});

test('validate names a route whose every wake would be refused', async () => {
  const routes = {
    unguarded: ['box', { action: '{{payload.verb}}', config_path: '{{payload.file}}' }],
    nameless: ['box', { action: 'container.stop' }],
    idle: ['box'],
    misdirected: ['chat', { channel: 'ops', thread_key: '{{payload.pr}}' }],
  };
  const project = await createProject({
    'orgloop.yaml': {
      sources: [{ id: 'in', connector: 'webhook' }],
      actors: [
        { id: 'box', connector: 'docker' },
        { id: 'chat', connector: 'slack', config: { webhook_url: '${SLACK_URL}' } },
      ],
      routes: Object.entries(routes).map(([name, [actor, config]]) => ({
        name,
        when: { source: 'in' },
        then: { actor, config },
      })),
    },
  });
  const { code, all } = await project.run('validate');
  expect(code).toBe(2);
  for (const text of [
    'choose "action" only from a list',
    'choose "config_path" only from a list',
    'sets "container_name"',
    'sets no "action"',
    '"channel" needs a bot token',
    '"thread_key" needs a bot token',
  ]) {
    expect(all).toContain(text);
  }
});
