import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProject } from '../support/project';
import { leaksIn, MARKER } from './planting';

const SAY = '#!/bin/sh\necho "$* $STRIPE_SK $PIN $STAGE-product $REGION $RETRIES $DEBUG in" >&2; exit 3\n';

function manifest({ region = 'anywhere', sessionKey = 'a' } = {}) {
  const args = ['--api-key', `${MARKER}-written`, `--password=${MARKER}-joined`, '--account', '${ACCOUNT}'];
  const route = (name, rest) => ({ name, when: { source: 'in' }, then: { actor: 'run' }, ...rest });
  return {
    sources: [{ id: 'in', connector: 'webhook' }],
    actors: [{ id: 'run', connector: 'exec', config: { command: ['./say.sh', ...args] } }],
    transforms: [{ name: 'say', type: 'script', script: 'say.sh' }],
    routes: [
      route('script', { transforms: [{ ref: 'say', on_error: 'hold' }] }),
      route('keyed', { wake: { key: '${TENANT}/${STAGE}/${WAKE_KEY}' } }),
      route('inbox', {
        when: { source: 'in', filter: { 'payload.region': region } },
        then: { actor: 'run', config: { inbox: true, session_key: sessionKey } },
      }),
    ],
  };
}

test('a value in .env is secret unless a node uses it in a public field, whatever its name', async () => {
  const project = await createProject({
    'orgloop.yaml': manifest(),
    'say.sh': SAY,
    'event.json': '{"source": "in", "payload": {"n": 7}}',
    '.env': `STRIPE_SK=${MARKER}-sk\nACCOUNT=${MARKER}-account\nTENANT=${MARKER}-tenant\nPIN=40417788\nSTAGE=prod
REGION=eu-west-1\nRETRIES=3600\nDEBUG=true\nWAKE_KEY='{{payload.n}}'\n`,
  });
  const shown = [(await project.ok('test', 'event.json')).all, (await project.ok('plan', '--out', 'saved.plan')).all];
  await project.apply();
  const explain = async () => {
    const { event_id } = (await project.post('in', { n: 7 })).body;
    const why = async () => (await project.run('why', event_id, '--json')).stdout;
    await expect.poll(why).toContain('"held"');
    return why;
  };
  const why = await explain();
  await expect.poll(why).toContain('--api-key (sensitive) --password=(sensitive) --account ${ACCOUNT}');
  shown.push(await why(), (await project.run('queue', '--json')).all, (await project.run('events', '--json')).all);
  expect(await why()).toContain('${STRIPE_SK} ${PIN} ${STAGE}-product ${REGION} 3600 true in');
  expect(readFileSync(join(project.dir, '.orgloop/orgloop.db-wal'), 'latin1')).toContain('${TENANT}/prod/7');

  await project.apply({ 'orgloop.yaml': manifest({ region: '${REGION}' }) });
  expect(await (await explain())()).toContain('${STRIPE_SK} ${PIN} ${STAGE}-product eu-west-1 3600');
  const files = ['saved.plan', ...readdirSync(join(project.dir, '.orgloop')).map((name) => `.orgloop/${name}`)];
  const stored = files.filter((name) => /\.\w/.test(name.slice(1))).map((name) => project.read(name));
  expect(leaksIn([...shown, ...stored].join('\n'))).toEqual([]);

  project.write({ 'orgloop.yaml': manifest({ sessionKey: '${API_TOKEN}' }) });
  expect((await project.run('validate')).all).toContain('API_TOKEN is a secret');
});
