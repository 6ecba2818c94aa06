import type { Command } from '@oclif/core/command';
import type * as Interfaces from '@oclif/core/interfaces';

/** A command's id as it is typed: oclif's `queue:retry` is `queue retry`. */
export function typedId(id: string): string {
  return id.replace(':', ' ');
}

/** Every command as oclif describes it, but under the id that is typed, and with its own flags first. */
export function describeCommands(config: Interfaces.Config): Command.Loadable[] {
  return config.commands
    .map((command) => ({ ...command, id: typedId(command.id), flags: ownFirst(command.flags) }))
    .sort((a, b) => (a.id < b.id ? -1 : 1));
}

function ownFirst(flags: Command.Loadable['flags']): Command.Loadable['flags'] {
  const rank = ({ helpGroup }: Command.Flag.Cached): number => Number(helpGroup === 'GLOBAL');
  return Object.fromEntries(Object.entries(flags).sort(([, a], [, b]) => rank(a) - rank(b)));
}
