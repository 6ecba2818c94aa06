// Reads the turn that just ended from an agent's transcript. The daemon never opens a path that a request names.
import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { isObject, type JsonObject, textOf } from '../../base/json';
import { blocksOf, recordOf, type ToolCall, ToolCalls } from '../../sdk/agents/tool-calls';

export interface Turn {
  tools: ToolCall[];
  duration_seconds?: number;
  model?: unknown;
  last_assistant_message?: unknown;
}

/** A transcript can be very long, and most turns are short. */
const TAIL_BYTES = [256 * 1024, 4 * 1024 ** 2, 64 * 1024 ** 2];

export function readLastTurn(path: string): Turn {
  const records = lastTurnOf(path);
  const calls = new ToolCalls();
  for (const record of records) {
    calls.addFromClaude(record);
    if (record.type === 'response_item' && isObject(record.payload)) calls.add(codexCall(record.payload));
  }
  const times = records.map(({ timestamp }) => Date.parse(textOf(timestamp))).filter(Number.isFinite);
  const answers = records.flatMap(({ type, message }) => (type === 'assistant' && isObject(message) ? [message] : []));
  return {
    tools: calls.all,
    duration_seconds: Math.round(((times.at(-1) ?? 0) - (times[0] ?? 0)) / 1000),
    model: answers.at(-1)?.model,
    last_assistant_message: answers.flatMap(blocksOf).findLast(({ type }) => type === 'text')?.text,
  };
}

function lastTurnOf(path: string): JsonObject[] {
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

function codexCall({
  type,
  call_id,
  name,
  arguments: text,
  input,
}: JsonObject): Partial<Record<keyof ToolCall, unknown>> {
  if (type !== 'function_call' && type !== 'custom_tool_call') return {};
  const isShell = /^(shell|shell_command|exec_command)$/.test(textOf(name));
  return { id: call_id, name: isShell ? 'Bash' : name, input: recordOf(textOf(text)) ?? { input } };
}
