import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect, onTestFinished, test } from 'vitest';
import { ManualClock } from '../../src/base/clock';
import { DaemonLog } from '../../src/daemon/daemon-log';
import { Faults } from '../../src/daemon/faults';
import { Secrets } from '../../src/engine/secrets';
import { describeReason } from '../../src/views/reasons';
import { freePort, startServer } from '../support/http';
import { createProject, isAlive } from '../support/project';
import { numbersAt, wiring } from '../support/wiring';

const SECRET = 'swordfish-of-the-actor';

test('each part that fails is named by status, doctor and the metrics, for as long as it does', async () => {
  const [actor, collector, port] = [await startServer(), await startServer(), await freePort()];
  const files = (more = {}) =>
    wiring(actor.url, {
      route: { transforms: [{ ref: 'pass' }], ...more },
      transforms: [{ name: 'pass', type: 'script', script: 'pass.sh' }],
      loggers: [{ name: 'otel', type: 'otel', config: { endpoint: collector.url, batch: { scheduled_delay_ms: 50 } } }],
      defaults: { event_retention: '1s' },
    });
  const project = await createProject(
    { ...files(), 'pass.sh': '#!/bin/sh\ncat\n' },
    { ORGLOOP_METRICS_PORT: `${port}` },
  );
  await project.apply();
  const inState = (name) => join(project.dir, '.orgloop', name);
  const database = new DatabaseSync(inState('orgloop.db'), { timeout: 30_000 });
  onTestFinished(() => database.close());
  const refusing = (change) => [
    () => database.exec(`CREATE TRIGGER broken BEFORE ${change} BEGIN SELECT RAISE(ABORT, 'bad sector'); END`),
    () => database.exec('DROP TRIGGER broken'),
  ];
  const answering = (status) => () => Object.assign(collector, { respond: () => status });
  const breakages = [
    ['Cannot run the transforms of main', true, ...refusing('INSERT ON wakes')],
    ['Cannot tidy the store', false, ...refusing('DELETE ON events')],
    ['Cannot write to logger.otel', false, answering(503), answering(200)],
    [
      'Cannot take in the reports that were kept',
      false,
      () => project.write({ '.orgloop/spool': 'a file, not a folder' }),
      () => rmSync(inState('spool')),
    ],
    [
      'Cannot write state.json',
      false,
      () => {
        mkdirSync(inState(`state.json.${project.daemon().pid}.tmp`));
        return project.apply(files({ description: 'Changed' }));
      },
      () => rmSync(inState(`state.json.${project.daemon().pid}.tmp`), { recursive: true }),
    ],
  ];
  const series = async () =>
    (await (await fetch(`http://127.0.0.1:${port}/metrics`)).text()).match(/^orgloop_fault.*/gm);

  for (const [n, [what, stalls, damage, repair]] of breakages.entries()) {
    await damage();
    expect((await project.post('in', { n })).status).toBe(200);
    await expect.poll(series).toEqual([`orgloop_fault{what="${what}",stalls="${stalls}"} 1`]);
    for (const { stdout } of await Promise.all([project.run('status'), project.run('doctor')]))
      expect(stdout).toContain(what);
    expect((await fetch(`${project.url}/healthz`)).status).toBe(stalls ? 503 : 200);
    repair();
    await expect.poll(series).toBe(null);
    await expect.poll(() => numbersAt(actor)).toContain(n);
  }
  expect(JSON.parse(project.read('.orgloop/state.json')).serial).toBe(2);
});

test('status says that a logger keeps trying only while it does, and not of entries that it dropped', async () => {
  const actor = await startServer();
  const collector = await startServer(() => 503);
  const loggers = [
    { name: 'otel', type: 'otel', config: { endpoint: collector.url, batch: { scheduled_delay_ms: 50 } } },
  ];
  const project = await createProject(wiring(actor.url, { loggers }));
  await project.apply();
  await project.post('in', { n: 1 });
  const status = async () => (await project.run('status')).stdout.replace(/\s+/g, ' ');
  await expect.poll(status).toContain('it keeps trying');

  collector.respond = () => ({ body: { partialSuccess: { rejectedLogRecords: '1', errorMessage: 'too old' } } });
  await expect.poll(status).toContain('too old');
  const text = await status();
  expect(text).toContain('The entries that were refused are dropped');
  expect(text).not.toContain('keeps trying');
});

test('a logger that throws, and a loop whose step does, are faults without secrets until they work', async () => {
  const [clock, secrets] = [new ManualClock(), new Secrets()];
  secrets.add(SECRET);
  const daemonLog = new DaemonLog(clock, secrets, describeReason);
  const faults = new Faults(clock, secrets, daemonLog);
  let isBroken = true;
  const work = () => {
    if (isBroken) throw new Error(`refused ${SECRET}`);
  };
  daemonLog.logSettings = { loggers: [{ log: work }], onConsole: true, level: 'debug', project: '' };
  const loop = faults.loop('Cannot poll feed', async () => work(), { stalls: false });
  loop.trigger();
  const fault = (what) => ({ what, error: 'refused [secret]', since: clock.now(), stalls: false });
  await expect
    .poll(() => new Set(faults.current))
    .toEqual(new Set(['Cannot poll feed', 'Cannot hand entries to a logger'].map(fault)));
  isBroken = false;
  clock.advance(1000);
  daemonLog.note('runtime.stop');
  await expect.poll(() => faults.current).toEqual([]);
});

test.each([
  ['an exception', 'throw error'],
  ['a rejection', 'Promise.reject(error)'],
])('%s that nothing catches ends the daemon without a secret, and its supervisor carries on', async (_kind, bug) => {
  const actor = await startServer(() => 503);
  const project = await createProject(
    {
      ...wiring(actor.url, { actor: { config: { auth: { type: 'bearer', token: '${TOKEN}' } } } }),
      'bug.cjs': `process.on('SIGUSR2', () => {
        const error = Object.assign(new TypeError('no ' + process.env.TOKEN), { headers: [process.env.TOKEN] });
        ${bug};
      });`,
    },
    { TOKEN: SECRET },
  );
  const env = { NODE_OPTIONS: `--require ${join(project.dir, 'bug.cjs')}` };
  const { output } = project.spawn(['start', '--supervised', '--force'], { env });
  await expect.poll(() => output.stdout).toContain(project.url);
  expect((await project.post('in', { n: 1 })).status).toBe(200);
  const { pid } = project.daemon();
  process.kill(pid, 'SIGUSR2');
  await expect.poll(() => isAlive(pid)).toBe(false);
  actor.respond = () => 200;
  await expect.poll(() => numbersAt(actor)).toEqual([1]);
  expect(output.all).toMatch(/unexpected error: TypeError: no \$\{TOKEN\}\n +at .*bug\.cjs.*The daemon ended \(1\)/s);
  expect(output.all).not.toContain(SECRET);
  await project.ok('stop');
});
