// Finds the newest turn in the file in which Claude Code or Codex records a session.
import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { isObject, type JsonObject, textOf } from '../../base/json';
import { blocksOf, recordOf } from './tool-calls';

/** A transcript can be very long, and most turns are short. */
const TAIL_BYTES = [256 * 1024, 4 * 1024 ** 2, 64 * 1024 ** 2];

export function readLastTurnRecords(path: string): JsonObject[] {
  const { size } = statSync(path);
  let records: JsonObject[] = [];
  for (const bytes of TAIL_BYTES) {
    records = [];
    for (const line of readRange(path, Math.max(0, size - bytes), size)
      .split('\n')
      .reverse()) {
      const record = recordOf(line);
      if (!record || record.isSidechain) continue;
      records.push(record);
      if (opensTurn(record)) return records.reverse();
    }
    if (bytes >= size) break;
  }
  return records.reverse();
}

function readRange(path: string, start: number, end: number): string {
  const buffer = Buffer.allocUnsafe(end - start);
  const file = openSync(path, 'r');
  try {
    return buffer.toString('utf8', 0, readSync(file, buffer, 0, buffer.length, start));
  } finally {
    closeSync(file);
  }
}

/** Claude Code also files the results of tools, and notes of its own, as the user's. */
function opensTurn({ type, message, payload, isMeta, isCompactSummary }: JsonObject): boolean {
  if (type === 'event_msg') return isObject(payload) && /^(task_started|user_message)$/.test(textOf(payload.type));
  const isResult = blocksOf(message).some((block) => block.type === 'tool_result');
  return type === 'user' && !isResult && !isMeta && !isCompactSummary;
}
