import type { Command } from '@oclif/core/command';
import { COMMANDS } from '../generated/commands';

/** A command as oclif's help describes it. */
export async function describeCommand(id: string): Promise<Command.Loadable> {
  const command = (await COMMANDS[id]?.())?.default;
  if (!command) throw new Error(`No command is named ${id}`);
  const named = (items: object): object =>
    Object.fromEntries(Object.entries(items).map(([name, item]) => [name, { ...item, name }]));
  const { summary, description, examples, hidden, strict, usage } = command;
  const [args, flags] = [named(command.args), named({ ...command.flags, ...command.baseFlags })];
  return { id, summary, description, examples, hidden, strict, usage, args, flags, aliases: [] } as never;
}

/** Those that are not hidden, and lie under `topic` if one is given. */
export async function describeCommands(topic = ''): Promise<Command.Loadable[]> {
  const ids = Object.keys(COMMANDS).filter((id) => topic === '' || id.startsWith(`${topic} `));
  return (await Promise.all(ids.sort().map(describeCommand))).filter(({ hidden }) => !hidden);
}
