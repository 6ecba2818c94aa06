// Reads an agent's use of tools out of the JSON lines that it writes, in a transcript or on its standard output.
import { isObject, type JsonObject, objectOf, parseJson, textOf } from '../../base/json';
import { abridge } from './abridge';

export interface ToolCall {
  id: string;
  name: string;
  /** Abridged: the whole text of a written file does not belong in an event. */
  input: unknown;
  failed: boolean;
  /** The agent's permissions refused it. */
  denied?: true;
}

/** The calls of one turn, of which the latest 1,000 are kept. */
export class ToolCalls {
  readonly #byId = new Map<string, ToolCall>();

  get all(): ToolCall[] {
    return [...this.#byId.values()];
  }

  add({ id, name, input, failed, denied }: { [Key in keyof ToolCall]?: unknown }): void {
    if (typeof id !== 'string' || typeof name !== 'string' || name === '') return;
    this.#byId.set(id, { id, name, input: abridge(input ?? {}, 2000, 100), failed: failed === true });
    if (denied === true) this.deny(id);
    if (this.#byId.size > 1000) this.#byId.delete(this.#byId.keys().next().value as string);
  }

  deny(id: unknown): void {
    const call = this.#byId.get(id as string);
    if (call) Object.assign(call, { failed: true, denied: true });
  }

  /** Claude Code's transcripts and its `stream-json` output hold the same messages. */
  addFromClaude({ message }: JsonObject): void {
    for (const block of blocksOf(message)) {
      if (block.type === 'tool_use') this.add(block);
      const call = block.type === 'tool_result' ? this.#byId.get(block.tool_use_id as string) : undefined;
      if (call) call.failed = block.is_error === true;
    }
  }
}

export function blocksOf(message: unknown): JsonObject[] {
  return isObject(message) && Array.isArray(message.content) ? message.content.filter(isObject) : [];
}

/** A tool's result is either text or a list of blocks. */
export function textIn(content: unknown): string {
  return Array.isArray(content) ? content.map((block) => textOf(objectOf(block).text)).join('\n') : textOf(content);
}

/** Undefined for a line that is cut off, or is not a JSON object at all. */
export function recordOf(line: string): JsonObject | undefined {
  try {
    const value = parseJson(line);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
