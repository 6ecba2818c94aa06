import { isObject, type JsonObject, textOf } from '../../base/json';
import { type ToolCall, ToolCalls } from '../../sdk/agents/tool-calls';

/** What an agent's own output says about its run. */
interface Account {
  sessionId?: unknown;
  answer?: unknown;
  /** Why it failed. An agent may fail and still exit with 0. */
  error?: string;
  tools: ToolCall[];
  /** Fields for the payload. */
  facts: JsonObject;
}

interface Preset {
  harness: string;
  args(extra: readonly string[]): string[];
  read(records: readonly JsonObject[]): Account;
}

export const PRESETS: Record<'claude' | 'codex', Preset> = {
  claude: {
    harness: 'claude-code',
    args: (extra) => ['-p', '--output-format', 'stream-json', '--verbose', ...extra],
    read(records) {
      const calls = new ToolCalls();
      for (const record of records) calls.addFromClaude(record);
      const end = records.findLast(({ type }) => type === 'result');
      const errors = Array.isArray(end?.errors) ? end.errors.map(textOf).join('; ') : '';
      return {
        sessionId: records.findLast((record) => record.session_id)?.session_id,
        answer: end?.result,
        // Even the subtype "success" can come with `is_error`.
        error: end?.is_error ? errors || textOf(end.result) || textOf(end.subtype) : undefined,
        tools: calls.all,
        facts: {
          model: records.findLast(({ subtype }) => subtype === 'init')?.model,
          cost_usd: end?.total_cost_usd,
          turns: end?.num_turns,
          usage: end?.usage,
        },
      };
    },
  },
  codex: {
    harness: 'codex',
    args: (extra) => ['exec', '--json', ...extra, '-'],
    read(records) {
      const items = records.flatMap(({ type, item }) => (type === 'item.completed' && isObject(item) ? [item] : []));
      const calls = new ToolCalls();
      for (const item of items) calls.add({ id: item.id, failed: item.status === 'failed', ...codexTool(item) });
      // It also reports errors that it recovers from, so only the last word counts.
      const end = records.findLast(({ type }) => ['turn.completed', 'turn.failed', 'error'].includes(textOf(type)));
      const failure = end?.type === 'error' ? end : end?.error;
      return {
        sessionId: records.find(({ type }) => type === 'thread.started')?.thread_id,
        answer: items.findLast(({ type }) => type === 'agent_message')?.text,
        error: isObject(failure) ? textOf(failure.message) : undefined,
        tools: calls.all,
        facts: { usage: end?.usage },
      };
    },
  },
};

function codexTool(item: JsonObject): { name: string; input: unknown } | undefined {
  switch (item.type) {
    case 'command_execution':
      return { name: 'Bash', input: { command: item.command } };
    case 'file_change':
      return { name: 'apply_patch', input: { changes: item.changes } };
    case 'web_search':
      return { name: 'web_search', input: { query: item.query } };
    case 'mcp_tool_call':
      return { name: `mcp__${item.server}__${item.tool}`, input: item.arguments };
    default:
      return undefined;
  }
}
