import { execFileSync } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parse as parsePlist } from 'plist';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { HEAP_OPTIONS } from '../../src/base/heap';
import { BIN, createProject, isAlive, writeFiles } from '../support/project';

const MANIFEST = { sources: [{ id: 'in', connector: 'webhook' }] };

test('units carry awkward paths and no secrets, and replace no other file unasked', async () => {
  const folder = 'a & <50%> "$b"';
  const project = await createProject(
    { [`${folder}/orgloop.yaml`]: MANIFEST, 'orgloop.yaml': MANIFEST },
    { ORGLOOP_TOKEN: 'hunter2' },
  );
  const install = async (...flags) => (await project.json('install-service', '-c', folder, ...flags)).files[0];

  const unit = readFileSync(await install('--systemd'), 'utf8');
  expect(unit).toContain(`"start" "--resume" "--config" "${project.dir}/a & <50%%> \\"$$b\\""\n`);
  expect(unit).toContain(`Environment="ORGLOOP_PORT=${project.port}"`);
  expect(unit).not.toContain('hunter2');
  expect(await project.json('install-service', '--systemd')).toMatchObject({ code: 'file-exists' });

  expect(parsePlist(readFileSync(await install('--launchd'), 'utf8'))).toMatchObject({
    ProgramArguments: [
      process.execPath,
      ...HEAP_OPTIONS,
      BIN,
      'start',
      '--resume',
      '--config',
      join(project.dir, folder),
    ],
    KeepAlive: { SuccessfulExit: false },
  });

  await project.ok('install-service', '--docker', '--postgres');
  const { services } = parse(project.read('docker-compose.yaml'));
  expect(Object.keys(services)).toEqual(['orgloop', 'orgloop-2', 'postgres']);
  expect(project.read('Dockerfile')).toMatch(/ git openssh-client .*useradd .*-u \$UID/s);
  const { context, args } = services.orgloop.build;
  expect(args.UID).toBe(statSync(project.dir).uid);
  expect(String(execFileSync(join(project.dir, context, 'bin/run.js'), ['version']))).toContain('orgloop');
});

test('service start takes over from a background daemon, but only once systemd is known to work', async () => {
  const project = await createProject({ 'orgloop.yaml': MANIFEST });
  project.env.PATH = `${project.home}/bin:${project.env.PATH}`;
  const calls = () => readFileSync(join(project.home, 'calls'), 'utf8');
  writeFiles(project.home, { 'bin/systemctl': '#!/bin/sh\necho "$*" >> "$HOME/calls"\nexit "${FAIL:-0}"\n' });
  expect(await project.json('service', 'start')).toMatchObject({ code: 'no-service' });
  await project.apply();
  await project.ok('install-service', '--systemd');
  const { pid } = project.daemon();

  expect((await project.spawn(['service', 'start'], { env: { FAIL: '4' } }).done).code).toBe(4);
  expect([calls(), isAlive(pid)]).toEqual(['--user daemon-reload\n', true]);
  await project.ok('service', 'start');
  await expect.poll(() => isAlive(pid)).toBe(false);
  await project.ok('service', 'stop');
  expect(calls().split('--user ').slice(2)).toEqual([
    'daemon-reload\n',
    'enable orgloop\n',
    'restart orgloop\n',
    'stop orgloop\n',
  ]);
});

test("service status and logs show the manager's own words and exit code, and only for this project", async () => {
  const project = await createProject({ 'orgloop.yaml': MANIFEST, 'other/orgloop.yaml': MANIFEST });
  project.env.PATH = `${project.home}/bin:${project.env.PATH}`;
  const standIn = (code) => `#!/bin/sh\necho "\${0##*/} $*"\nexit ${code}\n`;
  writeFiles(project.home, { 'bin/systemctl': standIn(3), 'bin/journalctl': standIn(0), 'bin/launchctl': standIn(0) });
  const service = async (...words) => {
    const { code, all } = await project.run('service', ...words);
    return `${code} ${all.trim()}`;
  };

  await project.ok('install-service', '--systemd');
  expect(await service('status')).toBe('3 systemctl --user status --no-pager orgloop');
  expect(await service('logs')).toBe('0 journalctl --no-pager --user-unit orgloop --lines 100');
  expect(await service('stop', '-c', 'other')).toMatch(/^1 .*runs another project/);

  await project.ok('install-service', '--launchd', '--name', 'mac');
  project.write({ '.orgloop/daemon.log': 'the last words\n' });
  expect(await service('status', '--name', 'mac')).toMatch(/^0 launchctl list com\.\S*mac/);
  expect(await service('logs', '--name', 'mac')).toBe('0 the last words');
});
