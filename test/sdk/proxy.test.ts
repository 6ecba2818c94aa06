import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { HttpClient } from '../../src/sdk/http/client';
import { proxyFor } from '../../src/sdk/http/proxy';
import { certificateFor } from '../support/certificate';
import { startServer } from '../support/http';
import { createProject } from '../support/project';

test.each([
  ['https://api.example.test', '', true],
  ['https://api.example.test', 'other.test, .Example.test', false],
  ['https://example.test', '*.example.test', false],
  ['https://notexample.test', 'example.test', true],
  ['https://example.test', 'example.test:443', false],
  ['https://example.test', 'example.test:8443', true],
  ['https://192.0.2.7', '2001:db8::/32,192.0.2.0/24', false],
  ['https://198.51.100.7', '192.0.2.0/24', true],
  ['https://[2001:db8::1]', '2001:db8::1', false],
  ['https://example.test', '*', false],
  ['http://example.test', '', false],
  ...['localhost', 'app.localhost', '127.1.2.3', '[::1]', '[::ffff:127.0.0.1]'].map((host) => [
    `https://${host}`,
    '',
    false,
  ]),
])('%s with NO_PROXY=%j is proxied: %s', (url, NO_PROXY, isProxied) => {
  const proxy = proxyFor(new URL(url), { https_proxy: 'proxy.test:3128', NO_PROXY });
  expect(proxy?.href).toBe(isProxied ? 'http://proxy.test:3128/' : undefined);
});

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return server.address().port;
}

test('the daemon tunnels https, relays http, and reaches loopback directly', async () => {
  const project = await createProject({}, { NODE_EXTRA_CA_CERTS: 'cert.pem' });
  project.write(await certificateFor('secure.test'));
  const seen = [];
  const note = (who, { method, url, headers }) =>
    seen.push(
      `${who}: ${method} ${url} ${headers.host} ${atob(headers['proxy-authorization']?.slice(6) ?? '')}`.trim(),
    );
  const answer = (who) => (request, response) => note(who, request) && request.resume().on('end', () => response.end());
  const tls = { key: project.read('key.pem'), cert: project.read('cert.pem') };
  const securePort = await listen(createTlsServer(tls, answer('server')));
  // Whatever is asked for, it connects only to the server above.
  const proxy = createServer(answer('proxy')).on('connect', (request, socket) => {
    note('proxy', request);
    if (!request.headers['proxy-authorization']) return socket.end('HTTP/1.1 407 Who is it\r\n\r\n');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connect(securePort, '127.0.0.1'), socket, () => {});
  });
  const address = `127.0.0.1:${await listen(proxy)}`;
  const local = await startServer();
  const urls = { secure: 'https://secure.test/wake', plain: 'http://plain.test/wake?a=1', local: local.url };
  await project.apply({
    '.env': `HTTPS_PROXY=http://ann:p%40ss@${address}\nHTTP_PROXY=http://ann:p%40ss@${address}\n`,
    'orgloop.yaml': {
      sources: [{ id: 'in', connector: 'webhook' }],
      actors: Object.entries(urls).map(([id, url]) => ({ id, connector: 'webhook', config: { url } })),
      routes: Object.keys(urls).map((name) => ({ name, when: { source: 'in' }, then: { actor: name } })),
    },
  });
  await project.post('in', {});
  await expect.poll(() => local.accepted()).toHaveLength(1);
  await expect
    .poll(() => seen.toSorted())
    .toEqual([
      'proxy: CONNECT secure.test:443 secure.test:443 ann:p@ss',
      'proxy: POST http://plain.test/wake?a=1 plain.test ann:p@ss',
      'server: POST /wake secure.test',
    ]);

  const send = async (HTTPS_PROXY) =>
    new HttpClient(urls.secure, { HTTPS_PROXY }).send({}, new AbortController().signal);
  await expect(send(address)).rejects.toThrow(`proxy ${address}: the tunnel was refused with HTTP 407`);
  // This process does not trust the certificate, and a tunnel must not change that.
  await expect(send(`ann:x@${address}`)).rejects.toThrow(/self.signed/);
  await expect(send('socks5://ann:x@proxy.test')).rejects.toThrow('HTTPS_PROXY is not an http:// or https:// address');
});

test('remote commands go through the proxy, unless only a .env that git tracks names it', async () => {
  const project = await createProject({}, { NODE_EXTRA_CA_CERTS: 'cert.pem', ORGLOOP_TOKEN: 'olp_x' });
  project.write(await certificateFor('daemon.test'));
  const answer = (who) => (request, response) => {
    const message = `${who} got ${request.url} for ${request.headers.host} with ${request.headers.authorization}`;
    request.resume().on('end', () => response.end(JSON.stringify({ error: { code: 'forbidden', message } })));
  };
  const port = await listen(
    createTlsServer({ key: project.read('key.pem'), cert: project.read('cert.pem') }, answer('daemon')),
  );
  const proxy = createServer(answer('proxy')).on('connect', (_request, socket) => {
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connect(port, '127.0.0.1'), socket, () => {});
  });
  const address = `http://127.0.0.1:${await listen(proxy)}`;
  const ask = async (ORGLOOP_URL) => {
    Object.assign(project.env, { ORGLOOP_URL });
    return (await project.run('history')).stderr.replace(/\s+/g, ' ');
  };
  project.write({ '.env': `HTTPS_PROXY=${address}\nHTTP_PROXY=${address}\n` });
  expect(await ask('https://daemon.test')).toMatch(/daemon got \/v\S+ for daemon.test with Bearer olp_x/);
  expect(await ask('http://daemon.test:4801')).toContain('proxy got http://daemon.test:4801/v');

  // If the file were followed, its lower-case name would win over the environment's.
  const other = await startServer();
  project.write({ '.env': `http_proxy=${other.url}\n` });
  execFileSync('sh', ['-c', 'git init -q && git add -f .env'], { cwd: project.dir });
  project.env.HTTP_PROXY = address;
  expect(await ask('http://daemon.test:4801')).toContain('proxy got');
  expect(other.requests).toEqual([]);
});
