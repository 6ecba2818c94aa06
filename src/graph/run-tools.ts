// What a run may ask of the daemon that started it. `orgloop mcp` offers this to the run's agent.
import type { JsonObject } from '../base/json';
import type { OrgEvent } from './event';

/** The variables that tell `orgloop mcp` where to ask, and with which token. */
export const RUN_TOOLS_VARIABLES = { url: 'ORGLOOP_MCP_URL', token: 'ORGLOOP_MCP_TOKEN' } as const;

export interface InboxContents {
  events: OrgEvent[];
  remaining: number;
  launch_prompt?: string;
}

export interface RunTools {
  emit(request: { source: string; kind?: string; payload?: JsonObject }): Promise<{ event_id?: string }>;
  /** The events stay in the inbox until `inboxAcknowledge`. `key` is by default that of the run's wake. */
  inboxRead(request: { key?: string; limit?: number }): Promise<InboxContents>;
  /** Takes the events of the latest `inboxRead` out of their inbox. */
  inboxAcknowledge(request: Record<string, never>): Promise<void>;
  /** What `orgloop status` prints. */
  status(request: Record<string, never>): Promise<string>;
  /** What `orgloop why` prints, by default for the run's own wake. */
  why(request: { id?: string; route?: string }): Promise<string>;
}

export const RUN_TOOL_METHODS = [
  'emit',
  'inboxRead',
  'inboxAcknowledge',
  'status',
  'why',
] as const satisfies (keyof RunTools)[];
