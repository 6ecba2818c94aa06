// The field numbers are those of opentelemetry/proto/logs/v1/logs.proto and common/v1/common.proto.
import { Reader, Writer } from 'protobufjs/minimal';
import type { AnyValue, KeyValue, LogRecord, ResourceLogs } from './records';
import type { PartialSuccess } from './replies';

const VARINT = 0;
const FIXED_64 = 1;
const DELIMITED = 2;

/** An `ExportLogsServiceRequest`. */
export function encodeRequest({ resource, scopeLogs: [{ scope, logRecords }] }: ResourceLogs): Buffer {
  const writer = Writer.create();
  const field = (number: number, type = DELIMITED): Writer => writer.uint32((number << 3) | type);

  function message(number: number, writeFields: () => void): void {
    field(number).fork();
    writeFields();
    writer.ldelim();
  }

  function anyValue(number: number, value: AnyValue): void {
    message(number, () =>
      'intValue' in value ? field(3, VARINT).int64(value.intValue) : field(1).string(value.stringValue),
    );
  }

  function attributes(number: number, pairs: readonly KeyValue[]): void {
    for (const { key, value } of pairs) {
      message(number, () => {
        field(1).string(key);
        anyValue(2, value);
      });
    }
  }

  function recordFields(record: LogRecord): void {
    field(1, FIXED_64).fixed64(record.timeUnixNano);
    field(2, VARINT).int32(record.severityNumber);
    field(3).string(record.severityText);
    anyValue(5, record.body);
    attributes(6, record.attributes);
    field(11, FIXED_64).fixed64(record.observedTimeUnixNano);
  }

  message(1, () => {
    message(1, () => attributes(1, resource.attributes));
    message(2, () => {
      message(1, () => field(1).string(scope.name));
      for (const record of logRecords) message(2, () => recordFields(record));
    });
  });
  return Buffer.from(writer.finish());
}

/** From an `ExportLogsServiceResponse`, whose field 1 has the number rejected in field 1 and the message in field 2. */
export function readReply(reply: Buffer): PartialSuccess {
  const partial = seek(reply, 1, DELIMITED)?.bytes() ?? Buffer.alloc(0);
  return { rejected: seek(partial, 1, VARINT)?.uint32() ?? 0, message: seek(partial, 2, DELIMITED)?.string() ?? '' };
}

/** A reader that stands at the value of a field, if the message has that field. */
function seek(message: Uint8Array, number: number, type: number): Reader | undefined {
  const reader = Reader.create(message);
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    if (tag === ((number << 3) | type)) return reader;
    reader.skipType(tag & 7);
  }
  return undefined;
}
