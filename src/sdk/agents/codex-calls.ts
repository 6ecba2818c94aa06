// Reads Codex's use of tools, from what `codex exec` prints or from its record of a session.
import { type JsonObject, objectOf, textOf } from '../../base/json';
import { recordOf, type ToolCall, ToolCalls, textIn } from './tool-calls';

const SHELL_TOOLS = /^(shell|shell_command|exec_command)$/;
/** The sandbox refuses through the system's own errors, so there is no more exact sign. */
const REFUSED = /Read-only file system|Operation not permitted|Permission denied|patch rejected/;

/** The call that an item stands for. The two sources spell an item's type differently. */
export function codexItemCall(item: JsonObject): ToolCall | undefined {
  const failed = item.status === 'failed' || item.status === 'declined';
  const denied = item.status === 'declined' || (failed && REFUSED.test(textOf(item.aggregated_output)));
  const call = (name: string, input: unknown): ToolCall => ({
    id: textOf(item.id),
    name,
    input,
    failed,
    ...(denied && { denied }),
  });
  switch (textOf(item.type).replaceAll('_', '').toLowerCase()) {
    case 'commandexecution':
      // As a list, it is the shell, its flag, and then the command.
      return call('Bash', { command: [item.command].flat().at(-1) });
    case 'filechange':
      return call('apply_patch', { changes: item.changes });
    case 'websearch':
      return call('web_search', { query: item.query });
    case 'mcptoolcall':
      return call(`mcp__${item.server}__${item.tool}`, item.arguments);
    default:
      return undefined;
  }
}

/**
 * The calls in the records of one turn. A newer model makes one call, `exec`, whose script calls the real tools; each
 * of those leaves an item, unless the sandbox refused it at once. An older model calls them itself.
 */
export function codexTurnCalls(records: readonly JsonObject[]): ToolCalls {
  const calls = new ToolCalls();
  const scriptsWithoutItems = new Map<unknown, string>();
  for (const record of records) {
    const payload = objectOf(record.payload);
    const { type, call_id: id, name, input } = payload;
    const itemCall = type === 'item_completed' && codexItemCall(objectOf(payload.item));
    if (itemCall) {
      calls.add(itemCall);
      scriptsWithoutItems.clear();
    } else if (type === 'custom_tool_call' && name === 'exec') {
      scriptsWithoutItems.set(id, textOf(input));
    } else if (type === 'function_call' || type === 'custom_tool_call') {
      calls.add({ id, name: toolName(textOf(name)), input: recordOf(textOf(payload.arguments)) ?? { input } });
    } else if (type === 'custom_tool_call_output' && REFUSED.test(textIn(payload.output))) {
      const script = scriptsWithoutItems.get(id);
      if (script !== undefined)
        calls.add({ id, name: toolName(/tools\.(\w+)\(/.exec(script)?.[1]), input: { script } });
      calls.deny(id);
    }
  }
  return calls;
}

function toolName(name = 'exec'): string {
  return SHELL_TOOLS.test(name) ? 'Bash' : name;
}
