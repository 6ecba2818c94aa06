// The one unary gRPC call that OTLP needs, on Node's own HTTP/2.
import { type ClientHttp2Session, connect, type IncomingHttpHeaders } from 'node:http2';
import { unescape as percentDecode } from 'node:querystring';
import { oneLine } from '../../base/text';
import { LogRefusal } from '../../sdk/loggers/log-buffer';

const METHOD = '/opentelemetry.proto.collector.logs.v1.LogsService/Export';
/** Cancelled, deadline exceeded, aborted, out of range, unavailable and data loss. */
const RETRIED = new Set(['1', '4', '10', '11', '14', '15']);
/** Before each message: one byte for "not compressed", then the length. */
const PREFIX_BYTES = 5;

export class GrpcExporter {
  readonly #origin: string;
  readonly #headers: Record<string, string>;
  #session: ClientHttp2Session | undefined;

  constructor(origin: string, headers: Record<string, string> = {}) {
    this.#origin = origin;
    this.#headers = headers;
  }

  /** Gives the reply's message. */
  async export(message: Buffer, signal: AbortSignal): Promise<Buffer> {
    const { reply, body } = await this.#call(message, signal).catch((error) => {
      // A connection that has stopped answering would fail every later call too.
      this.close();
      throw error;
    });
    const status = reply['grpc-status'];
    if (status === '0') return body.subarray(PREFIX_BYTES);
    if (status === undefined) throw new Error(`${this.#origin} gave no gRPC status`);
    const text = `gRPC status ${status} ${oneLine(percentDecode(String(reply['grpc-message'] ?? '')), 200)}`.trim();
    throw new LogRefusal(text, RETRIED.has(String(status)) ? {} : 'never');
  }

  close(): void {
    this.#session?.destroy();
  }

  /** Gives the reply's headers and trailers together, and its body. */
  #call(message: Buffer, signal: AbortSignal): Promise<{ reply: IncomingHttpHeaders; body: Buffer }> {
    return new Promise((resolve, reject) => {
      if (!this.#session || this.#session.closed || this.#session.destroyed) {
        // A connection's error also reaches the call under way, if there is one.
        this.#session = connect(this.#origin).on('error', () => {});
      }
      const stream = this.#session.request(
        { ...this.#headers, ':method': 'POST', ':path': METHOD, 'content-type': 'application/grpc', te: 'trailers' },
        { signal },
      );
      const reply: IncomingHttpHeaders = {};
      const keep = (headers: IncomingHttpHeaders): unknown => Object.assign(reply, headers);
      stream.on('response', keep).on('trailers', keep).on('error', reject);
      const chunks: Buffer[] = [];
      stream.on('data', (chunk: Buffer) => chunks.push(chunk));
      stream.on('close', () => resolve({ reply, body: Buffer.concat(chunks) }));
      const prefix = Buffer.alloc(PREFIX_BYTES);
      prefix.writeUInt32BE(message.length, 1);
      stream.end(Buffer.concat([prefix, message]));
    });
  }
}
