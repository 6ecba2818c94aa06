// What the commands that an agent runs have in common. They print nothing, since an agent may act on what they print.
import * as Flags from '@oclif/core/flags';

export function reportFlags(source: string) {
  return {
    source: Flags.string({ summary: 'The source to report to', default: source }),
    port: Flags.integer({
      summary: "The daemon's port, when --config names no project (default: ORGLOOP_PORT, else 4800)",
      min: 1,
      max: 65_535,
    }),
  };
}
