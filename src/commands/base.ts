import { Command } from '@oclif/core/command';
import * as Flags from '@oclif/core/flags';
import { codeOf } from '../base/errors';
import { stringifyJson } from '../base/json';
import { visible } from '../base/text';
import type { Host } from '../services/host';
import { failureView } from '../views/cli/failure';
import type { Block } from '../views/layout/blocks';
import { plainText } from '../views/layout/plain';
import { type Style, styleFor, type View } from '../views/layout/view';
import { CI_VARIABLES, loadScreens } from '../views/screens/load';

/** The global flags, which are taken out of the arguments before a command parses its own. */
export interface Globals {
  json: boolean;
  quiet: boolean;
}

let provided: { host: Host; globals: Globals };

export abstract class BaseCommand extends Command {
  /** Declared for help and completion. */
  static override baseFlags = {
    config: Flags.string({
      char: 'c',
      summary: "The project's manifest or folder",
      helpValue: '<path>',
      helpGroup: 'GLOBAL',
    }),
    environment: Flags.string({
      char: 'e',
      summary: "One of the project's environments. Default: ORGLOOP_ENVIRONMENT",
      helpValue: '<name>',
      helpGroup: 'GLOBAL',
    }),
    json: Flags.boolean({ summary: 'Print JSON', helpGroup: 'GLOBAL' }),
    quiet: Flags.boolean({ summary: 'Print errors only', helpGroup: 'GLOBAL' }),
  };

  /** oclif constructs a command from its arguments alone, so the rest of what it needs is given beforehand. */
  static provide(host: Host, globals: Globals): void {
    provided = { host, globals };
  }

  protected readonly host: Host = provided.host;
  protected readonly globals: Globals = provided.globals;
  /** Whether Ink is loaded ahead of its first use. */
  protected readonly expectsScreens: boolean = true;

  protected override async init(): Promise<void> {
    await super.init();
    // oclif would take a missing argument from standard input, and so swallow or wait for what a script pipes elsewhere.
    for (const argument of Object.values(this.ctor.args)) argument.ignoreStdin = true;
    // Ink loads while the command waits for its service. A failure is reported later, where a screen is needed.
    if (this.onTerminal && this.expectsScreens) setImmediate(() => loadScreens().catch(() => {})).unref();
  }

  /** `main` reports every failure and sets the exit code. oclif's own handler would set one even for a closed pipe. */
  protected override async catch(error: Error): Promise<never> {
    throw error;
  }

  /** A person is watching, and has not asked for plain output. */
  protected get onTerminal(): boolean {
    return !this.globals.json && !this.globals.quiet && wantsColor(this.host, process.stdout);
  }

  /** A person is watching, and can type an answer. */
  protected get interactive(): boolean {
    return this.onTerminal && Boolean(process.stdin.isTTY);
  }

  protected get style(): Style {
    return styleFor(this.onTerminal);
  }

  /** Prints a result as JSON or text, whichever was asked for. */
  protected async show<Result>(result: Result, view: View<Result>): Promise<void> {
    if (this.globals.json) await this.write(jsonText(view.json ? view.json(result) : result));
    else if (!this.globals.quiet) await this.print(result, view);
  }

  /** As `show`, whatever --json and --quiet say. */
  protected print<Result>(result: Result, view: View<Result>): Promise<void> {
    return 'text' in view ? this.write(view.text(result, this.style)) : this.report(view.report(result, this.style));
  }

  protected async report(blocks: Block[]): Promise<void> {
    await this.write(await this.drawn(blocks));
  }

  protected drawn(blocks: Block[]): Promise<string> {
    return reportText(blocks, this.onTerminal ? process.stdout : undefined);
  }

  /** Asks on the terminal, with a plain line where there are no screens. */
  protected async agrees(question: string): Promise<boolean> {
    this.blankLine();
    return this.interactive ? (await loadScreens()).confirm({ question }) : confirm(`${question} [y/N] `);
  }

  protected blankLine(): void {
    process.stdout.write('\n');
  }

  /** A reader that leaves early, as `head` does, changes neither what the command does nor its exit code. */
  protected async write(text: string): Promise<void> {
    await this.stream(text).catch((error: unknown) => {
      if (codeOf(error) !== 'EPIPE') throw error;
    });
  }

  /** Resolves once the line has left the process, and rejects if it could not, even for want of a reader. */
  protected stream(text: string): Promise<void> {
    return new Promise((resolve, reject) => {
      if (text === '') resolve();
      else process.stdout.write(`${text}\n`, (error) => (error ? reject(error) : resolve()));
    });
  }
}

export function wantsColor({ env }: Pick<Host, 'env'>, stream: NodeJS.WriteStream): boolean {
  return Boolean(stream.isTTY) && !env.NO_COLOR && !CI_VARIABLES.some((name) => env[name]) && env.TERM !== 'dumb';
}

/** Drawn by Ink for the terminal if there is one, and else as plain text. */
async function reportText(blocks: Block[], terminal: NodeJS.WriteStream | undefined): Promise<string> {
  if (!terminal || blocks.length === 0) return plainText(blocks, styleFor(false));
  return (await loadScreens()).drawReport(blocks, terminal.columns || 80);
}

/** Prints an error on standard error. */
export async function reportFailure(error: unknown): Promise<void> {
  const onTerminal = wantsColor(process, process.stderr);
  const blocks = failureView.report(error, styleFor(onTerminal));
  // What has failed may be the screens themselves.
  const text = await reportText(blocks, onTerminal ? process.stderr : undefined).catch(() =>
    reportText(blocks, undefined),
  );
  process.stderr.write(`${text}\n`);
}

/** JSON that is also safe to print: what `visible` spells out reads back as the same characters. */
export function jsonText(value: unknown, indent = 2): string {
  return visible(stringifyJson(value, indent));
}

async function confirm(question: string): Promise<boolean> {
  const { createInterface } = await import('node:readline');
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  // Ctrl-C and Ctrl-D close it without an answer.
  const answer = await new Promise<string>((resolve) =>
    terminal.once('close', () => resolve('')).question(question, resolve),
  );
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}
