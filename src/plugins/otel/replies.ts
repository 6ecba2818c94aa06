// A collector may answer with success and still reject some of the records.
import { readPath } from '../../base/dot-path';
import { parseJson } from '../../base/json';

export interface PartialSuccess {
  rejected: number;
  /** With none rejected, it is a warning. */
  message: string;
}

/** From an `ExportLogsServiceResponse` in JSON, where a 64-bit number may be text. */
export function readJsonReply(reply: Buffer): PartialSuccess {
  const partial = readPath(parseJson(reply.toString()), ['partialSuccess']);
  return {
    rejected: Number(readPath(partial, ['rejectedLogRecords']) ?? 0),
    message: String(readPath(partial, ['errorMessage']) ?? ''),
  };
}
