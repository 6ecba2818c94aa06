import type { Command } from '@oclif/core/command';
import { CommandHelp } from '@oclif/core/help';
import type * as Interfaces from '@oclif/core/interfaces';
import { COMMANDS } from '../generated/commands';
import { table } from '../views/table';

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

/** Help for a command, with the commands under it; or for all of them when `id` is empty. */
export async function helpFor(id: string, config: Interfaces.Config): Promise<string> {
  const below = Object.keys(COMMANDS).filter((each) => id === '' || each.startsWith(`${id} `));
  const listed = (await Promise.all(below.map(describeCommand))).filter(({ hidden }) => !hidden);
  const options = { maxWidth: Math.min(process.stdout.columns || 100, 120), stripAnsi: !process.stdout.isTTY };
  const opening = Object.hasOwn(COMMANDS, id)
    ? [new CommandHelp(await describeCommand(id), config, options).generate()]
    : [
        'Plan and apply the wiring between events and AI agents',
        `USAGE\n  $ orgloop ${id ? `${id} ` : ''}COMMAND [--help]`,
      ];
  const rows = listed.map((command) => [command.id, command.summary ?? '']);
  const summary = Object.hasOwn(COMMANDS, id) ? [(await describeCommand(id)).summary] : [];
  return [...summary, ...opening, ...(rows.length > 0 ? [['COMMANDS', ...table(rows, '  ')].join('\n')] : [])].join(
    '\n\n',
  );
}
