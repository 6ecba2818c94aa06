// The MCP server that a run's agent talks to.
import { type CallToolResult, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import * as z from 'zod';
import { messageOf, type UserError } from '../../base/errors';
import type { JsonObject } from '../../base/json';
import type { InboxContents, RunTools } from '../../graph/run-tools';
import { buildInboxMessage } from '../../sdk/agents/message';

/** Agents cut a tool's result that is much longer than a few events. */
const DRAINED_AT_ONCE = 10;
const READS = { readOnlyHint: true, openWorldHint: false };
const CHANGES = { readOnlyHint: false, destructiveHint: false, openWorldHint: false };

export function serve(tools: RunTools, version: string): void {
  serveStdio(() => createServer(tools, version));
}

function createServer(tools: RunTools, version: string): McpServer {
  const server = new McpServer({ name: 'orgloop', version });
  const drain = drainerOf(tools);

  server.registerTool(
    'emit',
    {
      description: "Put an event into one of the project's sources. Its routes may then wake other actors.",
      inputSchema: z.object({
        source: z.string().describe("The source's id"),
        kind: z.string().optional().describe('What happened, such as review.finished; routes match on it'),
        payload: z.record(z.string(), z.unknown()).optional(),
      }),
      annotations: CHANGES,
    },
    ({ source, kind, payload }) =>
      resultOf(tools.emit({ source, kind, payload: payload as JsonObject | undefined }).then(JSON.stringify)),
  );

  server.registerTool(
    'inbox_drain',
    {
      description: 'Take the events that wait in your inbox, oldest first. Call it again while some remain.',
      inputSchema: z.object({
        key: z.string().optional().describe("The inbox; by default that of this run's key"),
        limit: z.number().int().positive().default(DRAINED_AT_ONCE).describe('The most events to take'),
      }),
      annotations: CHANGES,
    },
    (request, { mcpReq }) => resultOf(drain(request, mcpReq.signal).then(buildInboxMessage)),
  );

  server.registerTool(
    'status',
    {
      description: "Show the project's sources, actors, runs, unfinished work and latest events.",
      inputSchema: z.object({}),
      annotations: READS,
    },
    () => resultOf(tools.status({})),
  );

  server.registerTool(
    'why',
    {
      description: 'Explain what each route did with an event, and why.',
      inputSchema: z.object({
        id: z.string().optional().describe('An event, trace or wake id; by default the event that woke you'),
        route: z.string().optional().describe('Only this route; with no id, the latest event from its sources'),
      }),
      annotations: READS,
    },
    (query) => resultOf(tools.why(query)),
  );
  return server;
}

/** Events leave their inbox only once the agent has been sent them, and the next drain waits for that. */
function drainerOf(
  tools: RunTools,
): (request: Parameters<RunTools['inboxRead']>[0], signal: AbortSignal) => Promise<InboxContents> {
  let previous: Promise<unknown> = Promise.resolve();
  return (request, signal) => {
    const reading = previous.then(() => tools.inboxRead(request));
    previous = reading
      .then(async () => {
        // The SDK writes the result before the next pass of the event loop, and writes leave in their order.
        await new Promise(setImmediate);
        const error = await new Promise((resolve) => process.stdout.write('', resolve));
        if (!error && !signal.aborted) await tools.inboxAcknowledge({});
      })
      // The events are then still in the inbox, and come again.
      .catch(() => {});
    return reading;
  };
}

function resultOf(text: Promise<string>): Promise<CallToolResult> {
  return text.then(
    (answer) => ({ content: [{ type: 'text', text: answer }] }),
    (error: Partial<UserError>) => ({
      content: [{ type: 'text', text: [messageOf(error), error.help].filter(Boolean).join('\n') }],
      isError: true,
    }),
  );
}
