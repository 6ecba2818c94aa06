import type { CodingAgentConfig } from '../../generated/source-coding-agent';
import { SESSION_KINDS } from '../../sdk/agents/lifecycle';
import { sessionShapes, TOOL_SHAPE } from '../../sdk/agents/lifecycle-shapes';
import type { EventShape } from '../../sdk/meaning/shape';

export function shapesOf({ platform, harness, secret }: CodingAgentConfig, plugin: string): EventShape[] {
  return [...sessionShapes(SESSION_KINDS), TOOL_SHAPE].map((shape) => ({
    ...shape,
    selection: { plugin, platform, harness },
    // `orgloop hook` gets in without a signature.
    arrivals: [secret === undefined ? 'unsigned' : 'signed', 'local'],
  }));
}
