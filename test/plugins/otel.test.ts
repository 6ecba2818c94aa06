import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:http2';
import { expect, onTestFinished, test } from 'vitest';
import { otel } from '../../src/plugins/otel';
import { startServer } from '../support/http';
import { anEntry } from '../support/log-entry';
import { createPlugin, problemsOf } from '../support/plugin';

const ENTRY = anEntry({ phase: 'deliver.retry', duration_ms: 300, error: 'é' });
/** What the `opentelemetry-proto` package makes of the JSON request for `ENTRY`. */
const PROTOBUF = Buffer.from(
  'CuICChsKGQoMc2VydmljZS5uYW1lEgkKB29yZ2xvb3ASwgIKCQoHb3JnbG9vcBK0AgkAAK+drr9IGhANGgRXQVJOKogBCoUBeyJ0aW1lc3Rh' +
    'bXAiOiIyMDMwLTAxLTA3VDAwOjAwOjAwLjAwMFoiLCJldmVudF9pZCI6ImV2dF8xIiwidHJhY2VfaWQiOiJ0cmNfMSIsInBoYXNlIjoiZGVs' +
    'aXZlci5yZXRyeSIsImR1cmF0aW9uX21zIjozMDAsImVycm9yIjoiw6kifTIbChBvcmdsb29wLmV2ZW50X2lkEgcKBWV2dF8xMhsKEG9yZ2xv' +
    'b3AudHJhY2VfaWQSBwoFdHJjXzEyIAoNb3JnbG9vcC5waGFzZRIPCg1kZWxpdmVyLnJldHJ5MhoKE29yZ2xvb3AuZHVyYXRpb25fbXMSAxis' +
    'AjIVCg1vcmdsb29wLmVycm9yEgQKAsOpWQAAr52uv0ga',
  'base64',
);
const text = (key, stringValue) => ({ key, value: { stringValue } });

test('exports OTLP JSON once the delay is up', async () => {
  const collector = await startServer();
  const { plugin, clock } = await createPlugin(otel, {
    endpoint: `${collector.url}/v1/logs`,
    headers: { 'X-Tenant': 'acme' },
    service_version: '2',
    resource_attributes: { region: 'eu' },
  });
  plugin.log(ENTRY);
  clock.advance(5000);
  await expect.poll(() => collector.requests).toMatchObject([{ url: '/v1/logs', headers: { 'x-tenant': 'acme' } }]);
  const record = {
    timeUnixNano: '1893974400000000000',
    observedTimeUnixNano: '1893974400000000000',
    severityNumber: 13,
    severityText: 'WARN',
    body: { stringValue: JSON.stringify(ENTRY) },
    attributes: [
      ...['event_id', 'trace_id', 'phase'].map((field) => text(`orgloop.${field}`, ENTRY[field])),
      { key: 'orgloop.duration_ms', value: { intValue: '300' } },
      text('orgloop.error', 'é'),
    ],
  };
  expect(collector.requests[0].json.resourceLogs).toEqual([
    {
      resource: { attributes: [text('service.name', 'orgloop'), text('service.version', '2'), text('region', 'eu')] },
      scopeLogs: [{ scope: { name: 'orgloop' }, logRecords: [record] }],
    },
  ]);
});

test('honours Retry-After, gives up on a refused batch, and bounds its queue', async () => {
  const replies = [{ status: 429, headers: { 'retry-after': '90' } }, 400];
  const collector = await startServer(() => replies.shift() ?? 200);
  const batch = { max_export_batch_size: 2, max_queue_size: 5 };
  const { plugin, clock, warnings } = await createPlugin(otel, { endpoint: collector.url, batch });
  for (const event_id of 'abcdef') plugin.log(anEntry({ event_id }));
  await expect.poll(() => warnings).toEqual(['could not write: HTTP 429; it dropped 1 entry']);
  clock.advance(89_000);
  await plugin.probe({ signal: new AbortController().signal, offline: false });
  expect(collector.requests).toHaveLength(1);
  clock.advance(1000);
  await expect.poll(() => warnings[1]).toBe('could not write: HTTP 400; it dropped 2 entries');
  const idsIn = (request) => request.text.match(/(?<=event_id\\":\\")./g).join('');
  expect(collector.requests.map(idsIn)).toEqual(['ab', 'ab', 'cd', 'e']);
});

test('a collector that never answers is given up on', async () => {
  const collector = await startServer(() => (collector.requests.length === 1 ? new Promise(() => {}) : 200));
  const config = { endpoint: collector.url, batch: { max_export_batch_size: 1 } };
  const { plugin, clock, warnings } = await createPlugin(otel, config);
  plugin.log(ENTRY);
  await expect.poll(() => collector.requests).toHaveLength(1);
  clock.advance(10_000);
  await expect.poll(() => warnings).toEqual(['could not write: no reply within 10s']);
  await plugin.close();
  expect(collector.accepted()).toHaveLength(1);
});

test('exports protobuf over HTTP', async () => {
  const collector = await startServer();
  const { plugin } = await createPlugin(otel, { endpoint: collector.url, protocol: 'http/protobuf' });
  plugin.log(ENTRY);
  await plugin.close();
  expect(collector.requests[0].headers['content-type']).toBe('application/x-protobuf');
  expect(collector.requests[0].raw).toEqual(PROTOBUF);
});

test('exports over gRPC, and tries again while the collector is unavailable', async () => {
  const calls = [];
  const server = createServer(async (request, response) => {
    calls.push([request.url, request.headers['x-tenant'], Buffer.concat(await request.toArray())]);
    response.addTrailers({ 'grpc-status': calls.length === 1 ? '14' : '0', 'grpc-message': 'not%20ready' });
    response.end(Buffer.alloc(5));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const endpoint = `http://127.0.0.1:${server.address().port}`;
  const { plugin, clock, warnings } = await createPlugin(otel, {
    endpoint,
    protocol: 'grpc',
    headers: { 'X-Tenant': 'a' },
  });
  plugin.log(ENTRY);
  clock.advance(5000);
  await expect.poll(() => warnings).toHaveLength(1);
  await plugin.close();
  const framed = Buffer.concat([Buffer.from([0, 0, 0, PROTOBUF.length >> 8, PROTOBUF.length & 255]), PROTOBUF]);
  expect(calls).toEqual(Array(2).fill(['/opentelemetry.proto.collector.logs.v1.LogsService/Export', 'a', framed]));
  expect(warnings).toEqual(['could not write: gRPC status 14 not ready']);
  const problems = await problemsOf(otel, { endpoint: `${endpoint}/v1/logs`, protocol: 'grpc' });
  expect(problems).toMatchObject([{ severity: 'warning' }]);
});

/** An `ExportLogsServiceResponse` that rejects 2 records as "too old". */
const PARTIAL = Buffer.from('\x0a\x0b\x08\x02\x12\x07too old');

test.each([
  ['http/json', JSON.stringify({ partialSuccess: { rejectedLogRecords: '2', errorMessage: 'too old' } })],
  ['http/protobuf', PARTIAL],
  ['grpc', Buffer.concat([Buffer.from([0, 0, 0, 0, PARTIAL.length]), PARTIAL])],
])('records that a collector rejects over %s are reported, and not sent again', async (protocol, reply) => {
  let calls = 0;
  const server = (protocol === 'grpc' ? createServer : createHttpServer)(async (request, response) => {
    await request.toArray();
    calls++;
    response.addTrailers({ 'grpc-status': '0' });
    response.end(reply);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const endpoint = `http://127.0.0.1:${server.address().port}`;
  const { plugin, warnings } = await createPlugin(otel, { endpoint, protocol });
  for (let count = 0; count < 3; count++) plugin.log(ENTRY);
  await plugin.close();
  expect(warnings).toEqual(['could not write: the collector rejected part of a batch: too old; it dropped 2 entries']);
  expect(calls).toBe(1);
});

test("a collector's warning is passed on once", async () => {
  const collector = await startServer(() => ({ body: { partialSuccess: { errorMessage: 'use gzip' } } }));
  const { plugin, warnings } = await createPlugin(otel, {
    endpoint: collector.url,
    batch: { max_export_batch_size: 1 },
  });
  plugin.log(ENTRY);
  plugin.log(ENTRY);
  await plugin.close();
  expect([collector.requests.length, warnings]).toEqual([2, ['was warned by the collector: use gzip']]);
});
