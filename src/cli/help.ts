import type { Command } from '@oclif/core/command';
import { CommandHelp } from '@oclif/core/help';
import type * as Interfaces from '@oclif/core/interfaces';
import { groupBy } from '../base/collections';
import { wantsColor } from '../commands/base';
import { describeCommands } from '../commands/catalog';
import { table } from '../views/layout/table';
import { styleFor } from '../views/layout/view';
import { wrap } from '../views/layout/wrap';

/** The front page's sections. A command that none names comes last. */
const SECTIONS: Record<string, string[]> = {
  WRITE: ['init', 'add', 'validate', 'test', 'routes', 'inspect', 'env', 'environments'],
  CHANGE: ['plan', 'apply', 'show', 'history', 'rollback', 'ci'],
  RUN: ['start', 'stop', 'emit', 'run', 'runs', 'pause', 'resume', 'queue', 'inbox'],
  TROUBLESHOOT: ['status', 'doctor', 'why', 'top', 'logs', 'events'],
};

const TOPICS: Record<string, string> = {
  add: 'Add a source, actor, route, transform or logger',
  ci: 'The steps of the pipeline that "init --ci" writes',
  events: 'List, show, resend and export stored events',
  hook: 'Report what coding agents do',
  inbox: "Count and drain the events in agents' inboxes",
  runs: 'List, show and cancel the runs of agents',
  queue: 'List, retry, release and discard unfinished work',
  service: 'Start, stop and look at the installed service',
  state: 'Back up, restore and move the database',
  token: 'Make, list and revoke tokens for other machines',
};

/** Help for a command or topic, with the commands under it; or the front page when `id` is empty. */
export function helpFor(id: string, config: Interfaces.Config): string {
  const { bold, cyan } = styleFor(wantsColor(process, process.stdout));
  return plainHelp(id, config)
    .replace(/^[A-Z ]+$/gm, bold)
    .replace(/(?<=^ {2}\$ ).*/gm, cyan);
}

function plainHelp(id: string, config: Interfaces.Config): string {
  const width = Math.min(process.stdout.columns || 100, 120);
  const described = describeCommands(config);
  const commands = described.filter((each) => !each.hidden && (id === '' || each.id.startsWith(`${id} `)));
  const list = (title: string, rows: string[][]): string[] =>
    rows.length > 0 ? [wrap([title, ...table(rows, '  ')].join('\n'), width)] : [];
  if (id === '') return frontPage(commands, list);
  const own = described.find((each) => each.id === id);
  const body = own
    ? new CommandHelp(own, config, { maxWidth: width, stripAnsi: true, hideCommandSummaryInDescription: true })
        .generate()
        .replaceAll('\n\n  $ ', '\n  $ ')
    : `USAGE\n  $ orgloop ${id} COMMAND`;
  return [
    TOPICS[id] ?? own?.summary,
    body,
    ...list(
      'COMMANDS',
      commands.map((each) => [each.id, each.summary ?? '']),
    ),
  ].join('\n\n');
}

function frontPage(commands: Command.Loadable[], list: (title: string, rows: string[][]) => string[]): string {
  const topics = groupBy(commands, ({ id }) => id.split(' ')[0] as string);
  const placed = Object.values(SECTIONS).flat();
  const sections = { ...SECTIONS, MORE: [...topics.keys()].filter((name) => !placed.includes(name)) };
  const width = Math.max(...[...topics.keys()].map(({ length }) => length));
  const row = (name: string): string[] => [name.padEnd(width), TOPICS[name] ?? topics.get(name)?.[0]?.summary ?? ''];
  return [
    'Plan and apply the wiring between events and AI agents',
    'USAGE\n  $ orgloop COMMAND [-c <path>] [--json] [--quiet] [--help]',
    ...Object.entries(sections).flatMap(([title, names]) =>
      list(title, names.filter((name) => topics.has(name)).map(row)),
    ),
  ].join('\n\n');
}
