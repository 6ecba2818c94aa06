import { expect, test } from 'vitest';
import { createProject } from '../support/project';
import { wiring } from '../support/wiring';

test('each key that does nothing where it stands gets a warning', async () => {
  const routes = [
    { then: { actor: 'hook', config: { inbox_ttl: '2h', inbox_max_batch: 5, session_key: 'a' } } },
    { then: { actor: 'hook', config: { inbox: true, session_key: 'a', inbox_ttl: '2h' } }, wake: { key: 'b' } },
    { then: { actor: 'hook', config: { launch_prompt: 'Go.' } }, with: { prompt_file: 'go.md' } },
    {
      then: { actor: 'chat', delivery: { retry: { max_attempts: 1, max_delay: '1m' } } },
      transforms: [{ ref: 'once' }],
    },
    { then: { actor: 'box', config: { action: 'cluster.shutdown', container_name: 'a', config_path: 'b' } } },
    { then: { actor: 'box', config: { action: 'container.stop', container_name: 'a', allow: { action: ['*'] } } } },
  ];
  const schedules = [{ name: 'often', cron: 'every 5m', timezone: 'Europe/Berlin' }];
  const project = await createProject({
    'go.md': 'Go.',
    ...wiring('', {
      sources: [{ id: 'in', connector: 'cron', config: { schedules } }],
      actors: [
        { id: 'hook', connector: 'webhook', config: { url: 'http://127.0.0.1:9' } },
        { id: 'chat', connector: 'slack', config: { webhook_url: '${SLACK_URL}', base_url: 'http://127.0.0.1:9' } },
        { id: 'box', connector: 'docker' },
      ],
      transforms: [
        {
          name: 'once',
          package: 'dedup',
          config: { key: ['id'], fields: ['id'], store: 'memory', track_delivery: true },
        },
      ],
      loggers: [
        { name: 'local', type: 'syslog', config: { transport: 'unix', host: 'logs.example', port: 1514 } },
        { name: 'remote', type: 'syslog', config: { path: '/run/log' } },
      ],
      routes: routes.map((route, index) => ({ name: `r${index}`, when: { source: 'in' }, ...route })),
    }),
  });
  const { all } = await project.ok('validate');
  expect(all.match(/\w+(?=" has no effect)/g).sort()).toEqual(
    [
      ['timezone', 'base_url', 'fields', 'store', 'track_delivery', 'host', 'port', 'path'],
      ['inbox_ttl', 'inbox_max_batch', 'session_key', 'key', 'launch_prompt', 'max_delay'],
      ['container_name', 'config_path', 'action'],
    ]
      .flat()
      .sort(),
  );
});
