// The fields of the events in `lifecycle.ts`, for reach. Each source adds others to the payload.
import { ABSENT, type EventShape, oneOf, openMapOf, TEXT } from '../meaning/shape';

const ENDINGS = ['completed', 'failed', 'stopped'];
const PROVENANCE = {
  platform: TEXT,
  author: TEXT,
  author_type: oneOf('bot'),
  session_id: TEXT,
  working_directory: TEXT,
};
const SESSION = { session: openMapOf({ id: TEXT, adapter: TEXT, harness: TEXT }), session_id: TEXT, cwd: TEXT };

/** `kinds` are some of `SESSION_KINDS`. */
export function sessionShapes(kinds: readonly string[]): EventShape[] {
  return kinds.map((kind) => {
    const phase = kind.slice('session.'.length);
    const terminal = ENDINGS.includes(phase);
    const lifecycle = openMapOf({
      phase: oneOf(phase),
      terminal: oneOf(terminal),
      scope: oneOf('session', 'turn'),
      dedupe_key: TEXT,
      outcome: terminal ? TEXT : ABSENT,
    });
    return {
      kinds: [kind],
      type: terminal ? 'actor.stopped' : 'resource.changed',
      provenance: PROVENANCE,
      payload: openMapOf({ lifecycle, ...SESSION }),
    };
  });
}

export const TOOL_SHAPE: EventShape = {
  kinds: ['tool.*'],
  tool: true,
  provenance: { ...PROVENANCE, tool: TEXT },
  payload: openMapOf({ tool: openMapOf({ name: TEXT }), ...SESSION }),
  kindPart: { field: 'tool', of: (kind) => kind.slice('tool.'.length), kinds: (name) => `tool.${name}` },
};
