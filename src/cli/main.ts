import { Config } from '@oclif/core/config';
import { codeOf, messageOf, UserError } from '../base/errors';
import { closestName } from '../base/suggest';
import { jsonText, reportFailure } from '../commands/base';
import { COMMANDS } from '../generated/commands';
import { failureView } from '../views/cli/failure';
import { type Invocation, readInvocation } from './arguments';
import { processHost } from './host';

/** Runs one command line and leaves the result in `process.exitCode`. */
export async function main(argv: readonly string[], installDir: string): Promise<void> {
  // A full disk or a reader that has left must not end a daemon, least of all as it reports that trouble.
  process.stderr.on('error', () => {});
  try {
    await dispatch(readInvocation(argv), installDir);
  } catch (error) {
    // The reader has gone, as with `orgloop logs | head`.
    if (codeOf(error) === 'EPIPE') return;
    // Always 1: oclif's 2 for usage would mean "changes" to a plan's caller, and "do not stop" to a coding agent.
    process.exitCode = 1;
    if (argv.includes('--json')) process.stdout.write(`${jsonText(failureView.json?.(error))}\n`);
    else await reportFailure(error);
  }
}

async function dispatch(invocation: Invocation, installDir: string): Promise<void> {
  const asksHelp = invocation.words[0] === 'help';
  const words = invocation.version ? ['version'] : invocation.words.slice(asksHelp ? 1 : 0);
  const id = [words.slice(0, 2).join(' '), words[0] ?? ''].find((each) => Object.hasOwn(COMMANDS, each));
  const config = oclifConfig(installDir);
  const load = id === undefined ? undefined : COMMANDS[id];
  const isTopic =
    words.length <= 1 && Object.keys(COMMANDS).some((each) => each.startsWith(words[0] ? `${words[0]} ` : ''));
  if ((!load && !isTopic) || isMistypedUnder(id, words[1])) throw unknownCommand(words);
  if (!load || id === undefined || invocation.help || asksHelp) {
    const { helpFor } = await import('./help');
    process.stdout.write(`${await helpFor(id ?? words[0] ?? '', config)}\n`);
    return;
  }
  const { default: Command } = await load();
  // oclif would take a missing argument from standard input, and so swallow or wait for what a script pipes elsewhere.
  for (const argument of Object.values(Command.args)) argument.ignoreStdin = true;
  const host = processHost(installDir, invocation.config);
  try {
    await new Command(words.slice(id.split(' ').length), config, host, invocation).run();
  } catch (error) {
    if (!(error instanceof Error && 'oclif' in error)) throw error;
    const message = messageOf(error).replace(/\s*See more help with --help$/, '');
    const [typed] = 'flags' in error ? (error.flags as string[]) : [];
    const known = [...Object.keys({ ...Command.flags, ...Command.baseFlags }), 'help'];
    const guess = typed && closestName(typed.replace(/^-+|=.*/gs, ''), known);
    throw new UserError('usage', message, guess ? `Did you mean "--${guess}"?` : `See "orgloop ${id} --help".`);
  }
}

/** Filled in by hand: loading one searches the disk for plugins and hooks, which takes longer than most commands. */
function oclifConfig(root: string): Config {
  const runHook = async (): Promise<object> => ({ successes: [], failures: [] });
  return Object.assign(new Config({ root }), { bin: 'orgloop', topicSeparator: ' ', pjson: { oclif: {} }, runHook });
}

/** `queue retyr`, which `queue` alone would take for an id. */
function isMistypedUnder(id: string | undefined, word: string | undefined): boolean {
  const under = Object.keys(COMMANDS).flatMap((each) =>
    each.startsWith(`${id} `) ? each.slice(each.indexOf(' ') + 1) : [],
  );
  return word !== undefined && !word.startsWith('-') && closestName(word, under) !== undefined;
}

function unknownCommand(words: readonly string[]): UserError {
  const ids = Object.keys(COMMANDS);
  const inTopic = ids.some((id) => id.startsWith(`${words[0]} `));
  const typed = words.slice(0, inTopic ? 2 : 1).join(' ');
  const guess = closestName(typed, new Set(inTopic ? ids : ids.map((id) => id.split(' ')[0] ?? id)));
  const help = guess ? `Did you mean "orgloop ${guess}"?` : 'See "orgloop --help".';
  return new UserError('usage', `"${typed}" is not a command`, help);
}
