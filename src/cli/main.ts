import type { Command } from '@oclif/core/command';
import { Config } from '@oclif/core/config';
import { settings } from '@oclif/core/settings';
import { name, version } from '../../package.json';
import { codeOf, messageOf, UserError } from '../base/errors';
import { LIMITS } from '../base/limits';
import { closestName } from '../base/suggest';
import { BaseCommand, jsonText, reportFailure } from '../commands/base';
import { typedId } from '../commands/catalog';
import { COMMANDS } from '../generated/commands';
import { failureView } from '../views/cli/failure';
import type { Invocation } from './arguments';
import { runAgainWithCertificates, unloadedCertificates } from './certificates';
import { processHost } from './host';
import { hostFor } from './inside-run';
import { unknownCommand } from './suggestions';

const OCLIF: Config['pjson']['oclif'] = {
  bin: 'orgloop',
  topicSeparator: ' ',
  commands: { strategy: 'explicit', target: './dist/lib/launcher.cjs', identifier: 'commands' },
};

/** oclif loads and describes each command that it is given, so it gets them all only where they are to be listed. */
export function loadCommands({ command, help }: Invocation): Record<string, unknown> {
  const listsAll = help || command === undefined || command === 'completion';
  const needed = Object.entries(COMMANDS).filter(([id]) => listsAll || id === command);
  return Object.fromEntries(needed.map(([id, load]) => [id, load()]));
}

/** Runs one command line and leaves the result in `process.exitCode`. */
export async function main(invocation: Invocation, installDir: string): Promise<void> {
  // A full disk or a closed pipe must not end a daemon, which may be writing in order to report just that.
  process.stderr.on('error', () => {});
  try {
    await dispatch(invocation, installDir);
  } catch (error) {
    // The reader has gone, as with `orgloop logs | head`.
    if (codeOf(error) === 'EPIPE') return;
    // Always 1: oclif's 2 for usage would mean "changes" to a plan's caller, and "do not stop" to a coding agent.
    process.exitCode = 1;
    if (invocation.json) process.stdout.write(`${jsonText(failureView.json?.(error))}\n`);
    else await reportFailure(error);
  }
}

async function dispatch(invocation: Invocation, installDir: string): Promise<void> {
  const { words, flagWithoutValue } = invocation;
  if (flagWithoutValue) throw new UserError('usage', `Flag ${flagWithoutValue} expects a value`);
  const config = await loadConfig(installDir);
  const command = invocation.command === undefined ? undefined : config.findCommand(invocation.command);
  const names = Object.keys(COMMANDS).map(typedId);
  if (command ? isMistypedSubcommand(typedId(command.id), words[1], names) : !isTopic(words, names)) {
    throw unknownCommand(words, names);
  }
  if (!command || invocation.help) {
    const { helpFor } = await import('./help');
    process.stdout.write(`${helpFor(command ? typedId(command.id) : (words[0] ?? ''), config)}\n`);
    return;
  }
  const host = processHost(installDir, invocation);
  host.message = checkedMessage(invocation.message, command);
  const certificates = unloadedCertificates(host);
  if (certificates !== undefined) {
    process.exitCode = await runAgainWithCertificates(host, certificates);
    return;
  }
  BaseCommand.provide(await hostFor(typedId(command.id), host), invocation);
  try {
    await config.runCommand(command.id, words.slice(command.id.split(':').length));
  } catch (error) {
    throw error instanceof Error && 'oclif' in error ? usageError(error, command) : error;
  }
}

function loadConfig(installDir: string): Promise<Config> {
  // With NODE_ENV set to "development" or "test", oclif would look for TypeScript sources.
  settings.enableAutoTranspile = false;
  return Config.load({
    root: installDir,
    pjson: { name, version, oclif: OCLIF },
    userPlugins: false,
    devPlugins: false,
  });
}

function checkedMessage(message: string | undefined, command: Command.Loadable): string | undefined {
  if (message === undefined) return undefined;
  if (!('message' in command.flags)) {
    const help = 'It goes with the commands that change the daemon, and shows in "orgloop audit".';
    throw new UserError('usage', `"orgloop ${typedId(command.id)}" takes no --message`, help);
  }
  if (message.length <= LIMITS.messageCharacters) return message;
  throw new UserError('usage', `--message is longer than ${LIMITS.messageCharacters} characters`);
}

function usageError(error: Error, command: Command.Loadable): UserError {
  const message = messageOf(error).replace(/\s*See more help with --help$/, '');
  const [typed] = 'flags' in error ? (error.flags as string[]) : [];
  const guess = typed && closestName(typed.replace(/^-+|=.*/gs, ''), [...Object.keys(command.flags), 'help']);
  const help = guess ? `Did you mean "--${guess}"?` : `See "orgloop ${typedId(command.id)} --help".`;
  return new UserError('usage', message, help);
}

/** An empty command line counts as a topic, whose help is the front page. */
function isTopic(words: readonly string[], names: readonly string[]): boolean {
  return words.length <= 1 && names.some((each) => each.startsWith(words[0] ? `${words[0]} ` : ''));
}

/** As in `queue retyr`, where `queue` alone would take the second word for an id. */
function isMistypedSubcommand(command: string, word: string | undefined, names: readonly string[]): boolean {
  const subcommands = names.flatMap((each) => (each.startsWith(`${command} `) ? each.slice(command.length + 1) : []));
  return word !== undefined && !word.startsWith('-') && closestName(word, subcommands) !== undefined;
}
