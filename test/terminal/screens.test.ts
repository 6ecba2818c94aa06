import { expect, test } from 'vitest';
import { startServer } from '../support/http';
import { createProject } from '../support/project';
import { ESC, KEYS, openTerminal } from '../support/terminal';

const HOSTILE = `${ESC}]0;title\u0007${ESC}[5m\u009b2J`;

async function runningProject(respond = () => 200) {
  const sink = await startServer(respond);
  const manifest = {
    metadata: { name: 'acme' },
    sources: [{ id: 'github', connector: 'webhook' }],
    actors: [
      { id: 'pager', connector: 'webhook', config: { url: sink.url } },
      { id: 'worker', connector: 'exec', config: { command: ['cat'], stdin: 'json' } },
    ],
    transforms: [{ name: 'once', type: 'package', package: 'dedup' }],
    routes: [
      { name: 'page', when: { source: 'github' }, then: { actor: 'pager' } },
      {
        name: 'review',
        when: { source: 'github', filter: { 'payload.action': 'review' } },
        transforms: [{ ref: 'once' }],
        then: { actor: 'worker' },
        with: { prompt_file: 'review.md' },
        wake: { mode: 'batch', key: '{{payload.title}}', cooldown: '1h' },
      },
      { name: 'again', when: { source: 'system', kinds: ['session.failed'] }, then: { actor: 'worker' } },
    ],
  };
  const prompt = `Read it ${HOSTILE}\n${'Then go on.\n'.repeat(30)}The end.\n`;
  const project = await createProject({ 'orgloop.yaml': manifest, 'review.md': prompt });
  await project.apply();
  return Object.assign(project, { manifest });
}

test('routes draws the graph with live counts, and follows keys and resizes', async () => {
  const project = await runningProject();
  project.manifest.routes[0].description = 'Not applied yet';
  project.write({ 'orgloop.yaml': project.manifest });
  const screen = openTerminal(project, ['routes']);
  await screen.sees('LIVE');
  for (const n of [1, 2, 3]) await project.post('github', { action: 'review', n });
  await screen.sees(/❯ github ─┬─ page ─+▶ pager +edited\n +╰─ review ─ once ─ \[batch\] ─+▶ worker +[12] waiting\n/);
  expect(screen.text()).toMatch(/system ─+ again ─+▶ worker ↺ system/);

  screen.type(`/revx${KEYS.backspace}${KEYS.enter}${KEYS.enter}`);
  await screen.sees(/^route\.review\n\nLive +3 matched, 0 dropped, 1 wake/);
  for (const fact of ['payload.action is "review"', '1. once dedup', 'cooldown: 1h', '│ Read it \\u001b]0;title'])
    expect(screen.text()).toContain(fact);
  screen.type('G');
  await screen.answer('│ The end.', KEYS.escape);
  await screen.answer('1 of 1 ──', KEYS.escape);
  await screen.sees('2 of 3 ──');

  screen.resize(160, 50);
  await screen.sees(/^── review ─{140} 2 of 3 ──\nLive/m);
  screen.resize(50, 12);
  await screen.sees(/^acme: 3 routes.*(\n.{0,50}){10}\n↑↓ move/);
  screen.type('q');
  expect(await screen.ended()).toBe(0);
  expect(screen.text()).toBe('');
  expect(screen.raw()).not.toContain(`${ESC}]0`);
});

test('top outlasts the daemon, and gives the terminal back however it ends', async () => {
  const project = await runningProject();
  const [screen, killed] = [openTerminal(project, ['top']), openTerminal(project, ['top'])];
  await project.post('github', { type: 'first' });
  await screen.answer(/github +first +page delivered/, KEYS.tab.repeat(3));
  await screen.sees(/\n\nActors ─+\n.*pager +webhook +healthy +1 delivered\n.*worker.*\n\n/);
  await killed.sees('Sources');
  killed.signal('SIGTERM');
  expect(await killed.ended()).toBe(143);

  await project.crash();
  await screen.sees('Waiting for it');
  await project.ok('start', '--resume', '--daemon');
  await screen.answer(/^acme +revision 1/, KEYS.ctrlC);
  expect(await screen.ended()).toBe(0);
});

test('text from events and actors stays text in every command, and wide characters keep their columns', async () => {
  const project = await runningProject(() => ({ status: 400, body: `no ${HOSTILE}` }));
  const send = async (type) => (await project.post('github', { type, action: 'review', title: HOSTILE })).body.event_id;
  await send('漢字のイベント');
  await send('plain');
  const id = await send(`x${HOSTILE}`);
  await expect.poll(async () => (await project.json('queue', '--state', 'dead')).length).toBe(3);
  const expectInert = (screen, line) => {
    expect(screen.text(), line).toContain('\\u001b');
    for (const part of [`${ESC}]0`, '\u0007', `${ESC}[5m`, '\u009b']) expect(screen.raw(), line).not.toContain(part);
  };

  const event = { source: 'github', provenance: { platform_event: HOSTILE }, payload: { action: HOSTILE } };
  project.manifest.routes[1].when.filter['payload.title'] = 'other';
  project.write({ 'orgloop.yaml': project.manifest, 'event.json': JSON.stringify(event) });
  const folding = [
    'plan --replay 1h',
    'test event.json',
    'status',
    `why ${id}`,
    'events',
    'queue',
    'logs --no-follow',
    'doctor --offline',
    'inspect route.review',
  ];
  for (const line of [...folding, `events show ${id}`, `why ${id} --json`, 'events export']) {
    const screen = openTerminal(project, line.split(' '));
    expect(await screen.ended(), line).toBe(line.startsWith('doctor') ? 1 : 0);
    expectInert(screen, line);
    if (folding.includes(line)) expect(screen.overflows(), screen.text()).toBe(false);
  }
  for (const line of ['top', 'events', 'status']) {
    const screen = openTerminal(project, [line], { columns: 160, rows: 50 });
    await screen.sees('漢字のイベント');
    await expect.poll(() => screen.columnsOf('page dead').length).toBe(3);
    expect(new Set(screen.columnsOf('page dead')).size, screen.text()).toBe(1);
    expectInert(screen, line);
  }
});

test('Ink is loaded on a terminal, and never in a pipe, in CI, with NO_COLOR or --json, or into a daemon', async () => {
  const project = await runningProject();
  // The spy knows Ink by the name of its root node, in whichever file it lies.
  project.write({
    'spy.cjs': `const fs = require('node:fs'), { readFileSync } = fs;
      fs.readFileSync = (...args) => {
        const content = readFileSync(...args);
        if (!args[0].endsWith?.('spy.cjs') && content.includes('ink-root')) fs.writeSync(2, 'Ink was loaded\\n');
        return content;
      };`,
  });
  await project.post('github', {});
  const spy = { NODE_OPTIONS: `--require ${project.dir}/spy.cjs` };
  const run = async (args, env) => {
    const screen = openTerminal(project, args, { env: { ...spy, ...env } });
    await screen.ended();
    return screen.raw();
  };
  for (const command of ['status', 'why', 'mistyped']) expect(await run([command], {})).toContain('Ink was loaded');

  let edits = 0;
  const commands = {
    '"?page"?': () => ['routes'],
    pager: () => ['top'],
    acme: () => ['status'],
    review: () => ['why'],
    'source.emit': () => ['logs', '--no-follow'],
    'not a command': () => ['mistyped'],
    drift: () => ['doctor', '--offline'],
    'orgloop.yaml': () => ['init', '--dir', `${project.home}/new-${edits++}`],
    '[Aa]pplied': () => project.write({ 'review.md': `Edit ${edits++}` }) ?? ['apply', '--auto-approve'],
  };
  for (const [wanted, args] of Object.entries(commands)) {
    const outputs = [
      (await project.spawn(args(), { env: spy }).done).all,
      await run(args(), { CI: 'true' }),
      await run(args(), { NO_COLOR: '1' }),
      await run([...args(), '--json'], {}),
    ];
    for (const output of outputs) {
      expect(output).toMatch(new RegExp(wanted));
      expect(output).not.toContain('Ink was loaded');
      expect(output).not.toContain(ESC);
    }
  }

  await project.ok('stop');
  const daemon = openTerminal(project, ['start'], { env: spy });
  await daemon.answer('Press Ctrl-C to stop', KEYS.ctrlC);
  expect(await daemon.ended()).toBe(0);
  expect(daemon.text()).toMatch(/\nStopped\.$/);
  expect(daemon.raw()).not.toContain('Ink was loaded');
});

test('Ctrl-Z gives the shell its terminal, and fg brings the screen or question back', async () => {
  const project = await runningProject();
  const top = openTerminal(project, ['top']);
  await top.answer('Sources', KEYS.ctrlZ);
  await top.sees(/^\[stopped\]$/m);
  expect(top.text()).not.toContain('Sources');
  top.resize(60, 14);
  top.type(KEYS.enter);
  await top.answer(/^acme +revision 1.*(\n.*){12}\nq quit/, 'q');
  expect(await top.ended()).toBe(0);

  const wizard = openTerminal(await createProject(), ['init']);
  await wizard.answer('›', 'half');
  await wizard.answer('› half', KEYS.ctrlZ);
  await wizard.answer('[stopped]', KEYS.enter);
  await wizard.answer(/\[stopped\].*› half/s, 'way');
  await wizard.answer(/\[stopped\].*› halfway/s, KEYS.ctrlC);
  expect(await wizard.ended()).toBe(130);
});

test('on a tiny terminal the screens still show something of use, and take keys', async () => {
  const project = await runningProject();
  expect(await openTerminal(project, ['routes', '--format', 'graph'], { columns: 8 }).ended()).toBe(0);
  await project.post('github', {});
  for (const [command, wanted] of [
    ['top', /Sources ─.*\n.*github/],
    ['routes', /❯.*page/],
  ]) {
    const screen = openTerminal(project, [command], { columns: 40, rows: 7 });
    await screen.sees(wanted);
    screen.resize(2, 1);
    screen.type(`${KEYS.tab}${KEYS.down}${KEYS.enter}G`);
    screen.resize(80, 24);
    await screen.answer('q quit', 'q');
    expect(await screen.ended()).toBe(0);
  }
});
