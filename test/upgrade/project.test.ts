// Projects as OrgLoop 0.7.9 wrote and ran them.
import { chmodSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startGithub } from '../fakes/github';
import { startServer } from '../support/http';
import { startGateway } from '../support/openclaw';
import { createProject, scratchDir } from '../support/project';

const header = (kind) => ({ apiVersion: 'orgloop/v1alpha1', kind });

function legacyFiles({ sources = [], actors, routes, logger = {} }) {
  return {
    'orgloop.yaml': {
      ...header('Project'),
      metadata: { name: 'my-org', description: 'Ours' },
      defaults: { poll_interval: '5m', event_retention: '30d', log_level: 'info' },
      connectors: ['connectors/all.yaml'],
      transforms: ['transforms/transforms.yaml'],
      loggers: ['loggers/default.yaml'],
    },
    'package.json': JSON.stringify({ dependencies: { '@orgloop/connector-webhook': '^0.7.9' } }),
    'connectors/all.yaml': {
      ...header('ConnectorGroup'),
      sources: [{ id: 'webhook', connector: '@orgloop/connector-webhook', config: {} }, ...sources],
      actors,
    },
    'transforms/transforms.yaml': { transforms: [{ name: 'noise', type: 'script', script: './noise.sh' }] },
    'transforms/noise.sh': '#!/bin/sh\ncat\n',
    'loggers/default.yaml': { loggers: [{ name: 'file', type: '@orgloop/logger-file', config: logger }] },
    'routes/example.yml': {
      ...header('RouteGroup'),
      routes: routes.map((route) => ({ when: { source: 'webhook', events: ['resource.changed'] }, ...route })),
    },
    'sops/example.md': 'Look into it.',
  };
}

test('keys that 0.7.9 let stand give warnings, and the project runs with the same .env', async () => {
  const receiver = await startServer();
  const config = { url: receiver.url, method: 'put', auth: null, headers: { 'X-Channel': '${CHANNEL} ${WORD}' } };
  const project = await createProject({
    ...legacyFiles({
      actors: [{ id: 'hook', connector: '@orgloop/connector-webhook', config }],
      logger: { format: 'json', rotate: { max_size: '50MB', max_files: 10 } },
      routes: [
        {
          name: 'example',
          transforms: [{ ref: 'noise', config: { strict: true } }],
          then: { actor: 'hook', config: { channel: 'ops' } },
          with: { prompt_file: '../sops/example.md' },
        },
      ],
    }),
    '.env': '## Ours\nCHANNEL=#ops\nWORD=a#b # why\n',
    '.orgloop/checkpoints/checkpoints/gone.json': '{}',
  });
  const { valid, diagnostics } = await project.json('validate');
  expect(valid).toBe(true);
  expect(diagnostics.map(({ summary }) => summary.replace(/ has no effect.*/, ''))).toEqual(
    ['format', 'rotate', 'strict', 'channel'].map((key) => `"${key}"`),
  );

  const state = join(project.dir, '.orgloop');
  chmodSync(state, 0o755);
  await project.ok('start', '--daemon');
  await project.post('webhook', {});
  await expect
    .poll(() => receiver.requests)
    .toMatchObject([{ method: 'PUT', headers: { 'x-channel': '#ops a#b' }, json: { launch_prompt: 'Look into it.' } }]);
  for (const name of ['.', 'orgloop.db', 'orgloop.db-wal']) expect(statSync(join(state, name)).mode & 0o077).toBe(0);
});

test('a blank secret is still refused, and a broken checkpoint is named', async () => {
  const actors = [{ id: 'hook', connector: 'webhook', config: { url: (await startServer()).url } }];
  const routes = [{ name: 'example', then: { actor: 'hook' } }];
  const signed = { id: 'signed', connector: 'webhook', config: { secret: null } };
  const project = await createProject(legacyFiles({ sources: [signed], actors, routes }));
  expect(await project.run('validate')).toMatchObject({ code: 2, all: expect.stringContaining('"secret" must be') });

  const cron = { id: 'cron', connector: 'cron', config: { schedules: [{ name: 'hourly', cron: '1h' }] } };
  const checkpoint = '.orgloop/checkpoints/checkpoints/cron.json';
  await project.apply({ ...legacyFiles({ sources: [cron], actors, routes }), [checkpoint]: '{"checkpoint": "{' });
  await expect
    .poll(async () => (await project.json('status')).modules[0].health[0].lastError)
    .toContain(`Cannot take over ${join(project.dir, checkpoint)}`);
});

test("an inbox's notice goes to the inbox's session, and the agent drains it from a folder of its own", async () => {
  const gateway = await startGateway({ allowRequestSessionKey: true, allowedSessionKeyPrefixes: ['pr:'] });
  const config = { base_url: gateway.url, auth_token_env: '${TOKEN}', default_channel: 'telegram', default_to: 4711 };
  const inbox = { inbox: true, session_key: 'pr:{{payload.pr}}', model: '{{payload.models}}' };
  const files = legacyFiles({
    actors: [{ id: 'agent', connector: '@orgloop/connector-openclaw', config }],
    routes: [{ name: 'reviews', then: { actor: 'agent', config: inbox } }],
  });
  const project = await createProject(files, { TOKEN: gateway.token });
  const other = await createProject(files, { TOKEN: gateway.token, HOME: project.home });
  await project.apply();
  await project.post('webhook', { pr: 7, models: ['small', 2] });
  await expect.poll(() => gateway.runs).toMatchObject([{ sessionKey: 'pr:7', model: 'small,2', to: '4711' }]);
  await expect
    .poll(() => readFileSync(join(project.home, '.orgloop/logs/orgloop.log'), 'utf8').match(/.*inbox\.notify.*/g))
    .toEqual([expect.stringMatching(/"session_key":"pr:7","pending_count":1.*"result":"delivered"/)]);

  const cwd = scratchDir();
  const elsewhere = (...args) => project.spawn(args, { cwd }).done;
  expect((await elsewhere('status')).stdout).toContain('my-org is running');
  expect((await elsewhere('logs')).stdout).toContain('source.emit');
  expect((await elsewhere('stop')).stdout).toContain('not running');

  await other.apply();
  expect(await elsewhere('shutdown')).toMatchObject({ code: 1, stderr: expect.stringContaining(other.dir) });
  const drain = async () => JSON.parse((await elsewhere('inbox', 'drain', '--key', 'pr:7', '--format', 'json')).stdout);
  expect(await drain()).toMatchObject({ events: [{ payload: { pr: 7 } }], remaining: 0 });
  expect(await drain()).toMatchObject({ events: [] });

  await other.crash();
  expect((await elsewhere('shutdown')).stdout).toContain('Stopped the daemon');
  await expect.poll(() => readdirSync(join(project.home, '.orgloop/daemons'))).toHaveLength(1);
});

test('a GitHub source that listed no events, and so never moved its checkpoint, replays no history', async () => {
  const ago = (days) => new Date(Date.now() - days * 86_400_000);
  let time = ago(30);
  const [github, receiver] = [await startGithub({ clock: { now: () => +time } }), await startServer()];
  github.openIssue('bob', { title: 'history' });
  time = ago(0);
  github.openIssue('bob', { title: 'during the move' });
  const config = { base_url: github.url, repo: 'acme/widgets', token: '${TOKEN}' };
  const files = legacyFiles({
    sources: [{ id: 'github', connector: '@orgloop/connector-github', config }],
    actors: [{ id: 'hook', connector: 'webhook', config: { url: receiver.url } }],
    routes: [{ name: 'all', when: { source: 'github' }, then: { actor: 'hook' } }],
  });
  const project = await createProject(files, { TOKEN: github.token });
  const saved = JSON.stringify({ checkpoint: ago(60), updated_at: ago(1) });
  await project.apply({ '.orgloop/checkpoints/checkpoints/github.json': saved });
  await expect.poll(() => receiver.requests).not.toEqual([]);

  const headers = { authorization: `Bearer ${project.daemon().api_token}` };
  const [source] = await (await fetch(`${project.url}/api/sources`, { headers })).json();
  expect(source).toMatchObject({ id: 'github', connector: '@orgloop/connector-github', poll_interval: '5m' });
  const day = receiver.requests[0].json.event.timestamp.slice(0, 10);
  expect(await (await fetch(`${project.url}/api/events?from=${day}&to=${day}`, { headers })).json()).toHaveLength(1);
  expect(receiver.requests[0].json.event.payload.issue_title).toBe('during the move');
});

test('validate names the routes whose every wake an actor would refuse', async () => {
  const route = (name, actor, config) => ({ name, then: { actor, config } });
  const project = await createProject(
    legacyFiles({
      actors: [
        { id: 'docker', connector: '@orgloop/connector-docker', config: {} },
        { id: 'slack', connector: 'slack', config: { webhook_url: '${URL}' } },
      ],
      routes: [
        route('payload-chose', 'docker'),
        route('unbounded', 'docker', { action: '{{payload.action}}' }),
        route('bounded', 'docker', { action: '{{payload.action}}', allow: { action: ['cluster.*'] } }),
        route('elsewhere', 'slack', { channel: 'ops' }),
      ],
    }),
  );
  const { diagnostics } = await project.json('validate');
  expect(diagnostics.map(({ address, severity }) => `${address} ${severity}`)).toEqual([
    'route.elsewhere error',
    'route.payload-chose warning',
    'route.unbounded warning',
  ]);
});
