import { spawn } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { syslog } from '../../src/plugins/syslog';
import { findProgram } from '../../src/sdk/process/run';
import { freePort } from '../support/http';
import { anEntry } from '../support/log-entry';
import { createPlugin, problemsOf } from '../support/plugin';

const HEADER = `1 2030-01-07T00:00:00.000Z ${hostname()} orgloop ${process.pid}`;

async function startStreamServer(address) {
  const received = { text: '', sockets: [] };
  const server = createServer((socket) => {
    received.sockets.push(socket);
    socket.on('data', (chunk) => {
      received.text += chunk;
    });
  });
  await once(server.listen(address), 'listening');
  onTestFinished(() => void server.close());
  return received;
}

test('sends a datagram for each entry, in which outside text cannot end a value or a message', async () => {
  const [server, received] = [createSocket('udp4'), []];
  await once(server.on('message', (message) => received.push(String(message))).bind(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const { plugin } = await createPlugin(syslog, { port: server.address().port });
  plugin.log(anEntry({ phase: 'deliver.failure', source: 'hooks', duration_ms: 0, error: 'é"]\\\n<0>x' }));
  plugin.log(anEntry({ phase: 'runtime.stop', event_id: '', trace_id: '' }));
  const error = 'error="é\\"\\]\\\\ <0>x"';
  await expect
    .poll(() => received)
    .toEqual([
      `<131>${HEADER} deliver.failure [orgloop@49999 event_id="evt_1" trace_id="trc_1" source="hooks" duration_ms="0" ${error}] \ufeffdeliver.failure hooks evt_1 ${error}`,
      `<134>${HEADER} runtime.stop - runtime.stop`,
    ]);
  expect(await problemsOf(syslog, { app_name: 'my app' })).toHaveLength(1);
});

test('over TCP it waits for a server that is down, and connects again after it hangs up', async () => {
  const port = await freePort();
  const config = { transport: 'tcp', port, facility: 'daemon', include_structured_data: false };
  const { plugin, clock, warnings } = await createPlugin(syslog, config);
  plugin.log(anEntry());
  await expect.poll(() => warnings).toEqual([expect.stringContaining('ECONNREFUSED')]);
  const received = await startStreamServer({ port, host: '127.0.0.1' });
  clock.advance(1000);
  const line = `<30>${HEADER} route.match - route.match evt_1\n`;
  await expect.poll(() => received.text).toBe(line);
  await once(received.sockets[0].end(), 'close');
  plugin.log(anEntry());
  await expect.poll(() => received.text).toBe(line + line);
});

test('writes to a Unix stream socket', async () => {
  const { plugin, dir } = await createPlugin(syslog, { transport: 'unix', path: 'log' });
  const received = await startStreamServer(join(dir, 'log'));
  plugin.log(anEntry());
  await plugin.close();
  await expect.poll(() => received.text).toContain(`<134>${HEADER} route.match [`);
});

// Node cannot listen on such a socket either.
const LISTENER = `use IO::Socket::UNIX; $| = 1; $s = IO::Socket::UNIX->new(Type => SOCK_DGRAM, Local => 'log');
  print "$m\\n" while defined $s->recv($m, 9000)`;
const canListen = process.platform === 'linux' && ['perl', 'logger'].every((name) => findProgram(name, process.env));

test.runIf(canListen)('reaches a Unix datagram socket through logger, and says so if that is missing', async () => {
  const config = { transport: 'unix', path: 'log' };
  const { plugin, dir, warnings } = await createPlugin(syslog, config);
  const listener = spawn('perl', ['-e', LISTENER], { cwd: dir });
  onTestFinished(() => void listener.kill());
  let received = '';
  listener.stdout.on('data', (chunk) => {
    received += chunk;
  });
  await expect.poll(() => existsSync(join(dir, 'log'))).toBe(true);
  plugin.log(anEntry());
  plugin.log(anEntry({ phase: 'deliver.retry' }));
  await plugin.close();
  await expect.poll(() => received).toMatch(/^<134>.* orgloop: route.match evt_1 \[.*\n<132>.* orgloop: deliver.retry/);
  expect(warnings).toEqual([]);

  const without = await createPlugin(syslog, config, { projectDir: dir, env: () => ({ PATH: dir }) });
  without.plugin.log(anEntry());
  await without.plugin.close();
  expect(without.warnings).toEqual([
    expect.stringMatching(/needs util-linux's "logger".*not found; it dropped 1 entry/),
  ]);
});
