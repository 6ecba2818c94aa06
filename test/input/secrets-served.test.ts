// The ways out for a secret besides a command's plain output and the files: the daemon's replies, and the screens.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { METHOD_ROLES, pathOf } from '../../src/control/api';
import { freePort } from '../support/http';
import { ROOT } from '../support/project';
import { KEYS, openTerminal } from '../support/terminal';
import { leaksIn, MARKER, plantedProject } from './planting';

/** A daemon whose every node that sends something has been refused, with its secrets quoted back. */
async function refusedProject() {
  const { project, manifest } = await plantedProject();
  project.env.ORGLOOP_METRICS_PORT = String(await freePort());
  await project.apply();
  const { url, token } = project.daemon();
  const ask = async (address, init = {}) => {
    const response = await fetch(address, { headers: { authorization: `Bearer ${token}` }, ...init });
    return { status: response.status, text: `${[...response.headers]}\n${await response.text()}` };
  };
  const call = (method, argument = {}) =>
    ask(`${url}${pathOf(method)}`, { method: 'POST', body: JSON.stringify(argument) });
  await call('tail');
  const { event_id: id } = (await project.post('in', {})).body;
  await expect
    .poll(async () => (await project.json('queue')).filter(({ reason }) => reason).length)
    .toBeGreaterThanOrEqual(manifest.routes.filter(({ name }) => !name.startsWith('exec')).length);
  await expect.poll(async () => (await call('status')).text).toContain('Cannot write to logger.');
  return { project, manifest, id, ask, call };
}

test('no reply of any listener holds a secret', async () => {
  const { project, manifest, ask, call } = await refusedProject();
  const leaks = [];
  const search = async (name, asked, status) => {
    const reply = await asked;
    if (status) expect(reply.status, `${name}: ${reply.text}`).toBe(status);
    leaks.push(...leaksIn(reply.text).map((leak) => `${name}: ${leak}`));
  };

  const paths = readFileSync(join(ROOT, 'src/daemon/listeners/read-api.ts'), 'utf8').match(
    /(?<=')\/api\/[\w/]+(?=':)/g,
  );
  expect(paths).toContain('/api/doctor');
  for (const path of paths) {
    await search(path, ask(`${project.daemon().url}${path}?session_key=a`), 200);
    await search(path, ask(`${project.url}${path}?limit=x&session_key=a`));
  }
  await search('metrics', ask(`http://127.0.0.1:${project.env.ORGLOOP_METRICS_PORT}/metrics`), 200);
  await search('health', ask(`${project.url}/healthz`), 200);
  const forged = { method: 'POST', body: '{}', headers: { 'x-hub-signature-256': 'sha256=00', authorization: 'x' } };
  for (const [index, { id }] of manifest.sources.entries())
    await search(id, ask(`${project.url}/webhook/${id}`, forged)).then(() =>
      search(id, ask(`${project.url}/hooks/n${index}`, forged)),
    );

  const state = JSON.parse(project.read('.orgloop/state.json'));
  const addresses = Object.keys(state.graph.nodes).filter((address) => /^(source|actor|logger)\./.test(address));
  const calls = {
    ...{ status: [{}], state: [{}], backlog: [{}], tokens: [{}], inboxes: [{}], tail: [{ after: 0 }] },
    ...{ events: [{ limit: 100 }, { limit: 100, forReplay: true }], queue: [{ limit: 1000 }], history: [{ limit: 9 }] },
    ...{ graphAt: [{ serial: 1 }], movesBackTo: [{ serial: 1 }], inboxRead: [{ key: 'a', limit: 1 }] },
    variables: [{ names: project.read('.env').match(/^\w+(?==)/gm) }],
    probe: addresses.map((address) => ({ address, offline: false })),
    emit: [{ source: 'in', events: [{ provenance: { platform: 'test' }, payload: {} }] }],
    ...{ retry: [{}], release: [{}], discard: [{}], pause: [{ address: 'route.main', paused: true }] },
    ...{ createToken: [{ name: 'a', role: 'read' }], revokeToken: [{ name: 'a' }] },
  };
  for (const [method, list] of Object.entries(calls))
    await Promise.all(list.map((argument) => search(method, call(method, argument), 200)));
  // Every method, a new one too, is also asked with nothing, which most refuse.
  for (const method of Object.keys(METHOD_ROLES).filter((each) => each !== 'stop')) await search(method, call(method));
  expect(leaks).toEqual([]);
});

test('no screen shows a secret', async () => {
  const { project, manifest, id } = await refusedProject();
  const leaks = [];
  const watch = async (line, drive = (_screen) => {}, rows = 150) => {
    // Wide enough that no marker is folded or cut.
    const screen = openTerminal(project, line.split(' '), { columns: 600, rows });
    await drive(screen);
    await screen.ended();
    expect(screen.raw(), line).toContain('\u001b[');
    leaks.push(...leaksIn(`${screen.raw()}\n${screen.text()}`).map((leak) => `${line}: ${leak}`));
  };
  const reports = ['status', 'doctor', 'queue', `why ${id}`, 'events', 'env', 'validate', 'test'];
  for (const line of [...reports, 'inspect actor.query', 'test event.json', 'history']) await watch(line);

  await watch('logs --limit 1000', (screen) => screen.answer('HTTP 401', KEYS.ctrlC));
  await watch('top', async (screen) => {
    await screen.sees(/Sources.*Actors/s);
    for (const _panel of ['first', 'second', 'third', 'fourth']) {
      const before = screen.text();
      screen.type(KEYS.tab);
      await expect.poll(screen.text).not.toBe(before);
    }
    screen.type('q');
  });
  const openEachRoute = async (screen) => {
    for (const _route of manifest.routes) {
      await screen.answer('LIVE', KEYS.enter);
      await expect.poll(screen.text).not.toContain('LIVE');
      expect(screen.text(), 'the whole route is on the screen').not.toMatch(/lines \d+ to/);
      screen.type(KEYS.escape);
      await screen.answer('LIVE', KEYS.down);
    }
    screen.type('q');
  };
  // A hundred frames are drawn, each at a cost for every cell.
  await watch('routes', openEachRoute, 28);
  project.write({ 'orgloop.yaml': project.read('orgloop.yaml').replaceAll(MARKER, `${MARKER}2`) });
  await watch('plan');
  for (const line of ['apply', 'rollback']) await watch(line, (screen) => screen.answer('? Apply these changes?', 'y'));
  project.write({ 'orgloop.yaml': project.read('orgloop.yaml').replace(/^( *)secret: .*$/gm, '$&\n$1nonsense: 1') });
  await watch('validate');
  expect(leaks).toEqual([]);
});
