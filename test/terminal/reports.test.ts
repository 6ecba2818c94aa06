import { expect, test } from 'vitest';
import { startServer } from '../support/http';
import { createProject } from '../support/project';
import { ESC, KEYS, openTerminal } from '../support/terminal';

async function troubledProject() {
  const pager = await startServer(() => ({ status: 410, body: 'This integration has been deleted' }));
  const manifest = {
    metadata: { name: 'acme' },
    sources: [{ id: 'alerts', connector: 'webhook' }],
    actors: [{ id: 'pager', connector: 'webhook', config: { url: pager.url } }],
    routes: [
      { name: 'page', when: { source: 'alerts' }, then: { actor: 'pager' } },
      { name: 'urgent', when: { source: 'alerts', filter: { 'payload.level': 'High' } }, then: { actor: 'pager' } },
    ],
  };
  const project = await createProject({ 'orgloop.yaml': manifest });
  await project.apply();
  const id = (await project.post('alerts', { level: 'high' })).body.event_id;
  await expect.poll(async () => (await project.json('queue', '--state', 'dead')).length).toBe(1);
  return Object.assign(project, { manifest, id });
}

async function shown(project, line, size) {
  const screen = openTerminal(project, line.split(' '), size);
  await screen.ended();
  return screen;
}

test('a report has the words of its plain text, and fits a narrow and a wide terminal', async () => {
  const project = await troubledProject();
  await project.ok('stop');
  project.manifest.routes[1].when.filter['payload.level'] = 'high';
  project.write({ 'orgloop.yaml': project.manifest });
  // Without numbers, since times pass; without labels, which a frame gives in lower case.
  const wordsOf = (text) =>
    text
      .toLowerCase()
      .match(/[a-z]{3,}/g)
      .filter((word) => !/just|now|ago|detail/.test(word));
  const lines = ['status', 'why', 'queue', 'history', 'plan', 'validate', 'inspect page', `logs --event ${project.id}`];
  for (const line of lines) {
    const words = wordsOf((await project.run(...line.split(' '))).stdout);
    for (const columns of [80, 160]) {
      const screen = await shown(project, line, { columns });
      expect(wordsOf(screen.text()), line).toEqual(expect.arrayContaining(words));
      expect(screen.overflows(), screen.text()).toBe(false);
    }
  }
  const why = (await shown(project, 'why')).text();
  expect(why).toMatch(/^╭─ event ─{70}╮\n│ evt_\w+ .* │\n/);
  expect(why).toMatch(/├─ ✗ page → pager {2}dead +orgloop\.yaml:\d+\n {2}│ +╰─ Wake wak_\w+\n {2}│ +╰─ attempt 1/);
  expect((await shown(project, 'why evt_0')).text()).toMatch(/^╭─ error ─+╮\n│ No stored event has the id "evt_0" +│/);
});

test('a report taller than the terminal is printed once and whole, and a command is never broken', async () => {
  const project = await troubledProject();
  for (const count of [40, 2000]) {
    const added = Array.from({ length: count }, (_, n) => ({ ...project.manifest.routes[0], name: `r${n}` }));
    project.write({ 'orgloop.yaml': { ...project.manifest, routes: [...project.manifest.routes, ...added] } });
    const screen = await shown(project, 'plan', { rows: 10 });
    expect(screen.raw().match(/\+\S* \S*route\.r\d+ /g)).toHaveLength(count);
    expect(screen.raw().replace(new RegExp(`${ESC}\\[\\d+m`, 'g'), '')).not.toContain(ESC);
    expect(screen.text()).toMatch(/╭─ plan ─+╮\n│ [\d,]+ to add, 0 to change, 0 to remove\. +│\n╰─+╯$/);
  }
  const [{ id }] = await project.json('queue', '--state', 'dead');
  expect((await shown(project, 'why', { columns: 36 })).raw()).toContain(`orgloop queue retry ${id}`);
});

test('a followed log shows each event as it comes, and only once', async () => {
  const project = await troubledProject();
  const screen = openTerminal(project, ['logs']);
  await screen.sees(new RegExp(`^${project.id}\n├─ \\S+ {2}source\\.emit`));
  const { event_id } = (await project.post('alerts', {})).body;
  await screen.answer(new RegExp(`${event_id}[^]*deliver\\.failure`), KEYS.ctrlC);
  await screen.ended();
  expect(screen.text().match(/source\.emit/g)).toHaveLength(2);
});
