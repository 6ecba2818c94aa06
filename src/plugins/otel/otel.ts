import { oneLine } from '../../base/text';
import type { OtelLoggerConfig } from '../../generated/logger-otel';
import type { LogEntry } from '../../graph/log-entry';
import { HttpClient, retryAfterMs } from '../../sdk/http/client';
import type { Logger } from '../../sdk/logger';
import { LogBuffer, LogRefusal } from '../../sdk/loggers/log-buffer';
import type { PluginContext } from '../../sdk/plugin';
import { protocolOf } from './protocol';
import { resourceLogs } from './records';
import { type PartialSuccess, readJsonReply } from './replies';

/** OTLP forbids trying again after any other status. */
const RETRIED = new Set([429, 502, 503, 504]);

export async function createOtelLogger(config: OtelLoggerConfig, context: PluginContext): Promise<Logger> {
  const protocol = protocolOf(config);
  const endpoint = config.endpoint ?? (protocol === 'grpc' ? 'http://localhost:4317' : 'http://localhost:4318/v1/logs');
  const client = new HttpClient(endpoint, context.env(), config.headers);
  const protobuf = protocol === 'http/json' ? undefined : await import('./protobuf');
  const grpc =
    protocol === 'grpc' ? new (await import('./grpc')).GrpcExporter(client.origin, config.headers) : undefined;
  const headers = { 'content-type': protobuf ? 'application/x-protobuf' : 'application/json' };
  const resource = {
    'service.name': config.service_name,
    'service.version': config.service_version,
    ...config.resource_attributes,
  };

  /** Gives the body of the collector's reply. */
  async function send(entries: readonly LogEntry[], signal: AbortSignal): Promise<Buffer> {
    const logs = resourceLogs(resource, entries);
    const body = protobuf?.encodeRequest(logs) ?? Buffer.from(JSON.stringify({ resourceLogs: [logs] }));
    if (grpc) return grpc.export(body, signal);
    const response = await client.send({ body, headers, statusOnly: true }, signal);
    if (response.ok) return response.bytes();
    const retry = RETRIED.has(response.status) ? { afterMs: retryAfterMs(response, context.clock) } : 'never';
    throw new LogRefusal(response.summary(), retry);
  }

  function partialSuccessIn(reply: Buffer): PartialSuccess {
    try {
      return (protobuf?.readReply ?? readJsonReply)(reply);
    } catch {
      // Some collectors answer with nothing, or with plain text. The status has said that they took the records.
      return { rejected: 0, message: '' };
    }
  }

  // A warning is itself a log entry, so repeating one would feed the logger for ever.
  let hasWarned = false;
  async function write(entries: readonly LogEntry[], signal: AbortSignal): Promise<void> {
    const { rejected, message } = partialSuccessIn(await send(entries, signal));
    const remark = message && `: ${oneLine(message, 200)}`;
    if (rejected > 0) throw new LogRefusal(`the collector rejected part of a batch${remark}`, 'never', rejected);
    if (!remark || hasWarned) return;
    hasWarned = true;
    context.warn(`was warned by the collector${remark}`);
  }

  const { max_export_batch_size: batchSize, scheduled_delay_ms: flushMs, max_queue_size: capacity } = config.batch;
  const buffer = new LogBuffer({ flushCount: batchSize, batchSize, flushMs, capacity, write }, context);
  return {
    log: (entry) => buffer.log(entry),
    probe: (options) => client.reach(options),
    async close() {
      await buffer.close();
      grpc?.close();
    },
  };
}
