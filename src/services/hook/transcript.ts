// Reads the turn that just ended from an agent's transcript. The daemon never opens a path that a request names.
import { isObject, textOf } from '../../base/json';
import { codexTurnCalls } from '../../sdk/agents/codex-calls';
import { readLastTurnRecords } from '../../sdk/agents/last-turn';
import { blocksOf, type ToolCall } from '../../sdk/agents/tool-calls';

export interface Turn {
  tools: ToolCall[];
  duration_seconds?: number;
  model?: unknown;
  last_assistant_message?: unknown;
}

export function readLastTurn(path: string): Turn {
  const records = readLastTurnRecords(path);
  // The records are of one agent or the other, and each reader passes over those that it does not know.
  const calls = codexTurnCalls(records);
  for (const record of records) calls.addFromClaude(record);
  const times = records.map(({ timestamp }) => Date.parse(textOf(timestamp))).filter(Number.isFinite);
  const answers = records.flatMap(({ type, message }) => (type === 'assistant' && isObject(message) ? [message] : []));
  return {
    tools: calls.all,
    duration_seconds: Math.round(((times.at(-1) ?? 0) - (times[0] ?? 0)) / 1000),
    model: answers.at(-1)?.model,
    last_assistant_message: answers.flatMap(blocksOf).findLast(({ type }) => type === 'text')?.text,
  };
}
