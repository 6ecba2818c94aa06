// Reaches a repository through the git program. A folder is read in place, and a remote through a mirror.
import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { GitConfig } from '../../generated/source-git';
import { createToken, type Token } from '../../sdk/http/token';
import type { PluginContext } from '../../sdk/plugin';
import { runGit } from '../../sdk/process/git';
import { gitEnvironment, type Location, locate, outputOfGit, UNAUTHORISED } from '../../sdk/process/git-remote';
import type { ProgramResult } from '../../sdk/process/run';

const DAMAGED = /\.lock'|corrupt|bad object|is empty|not a git repository|unable to update local ref/i;
const MOST_OUTPUT_BYTES = 256 * 1024 ** 2;

export class Repository {
  readonly location: Location;
  readonly #context: PluginContext;
  readonly #mirror: string;
  readonly #token: Token;

  constructor(config: GitConfig, context: PluginContext) {
    this.location = locate(config.repo, context);
    this.#context = context;
    this.#mirror = join(context.dataDir, 'mirror.git');
    this.#token = createToken(config.token, config, context);
  }

  /** False when the mirror has been lost, or was never made. */
  get isPresent(): boolean {
    return this.location.folder !== undefined || existsSync(join(this.#mirror, 'HEAD'));
  }

  /** What a git command prints. */
  async read(args: string[], signal: AbortSignal, input?: string): Promise<string> {
    return outputOfGit(await this.#run([...this.#place(), ...args], signal, { input }));
  }

  /** Brings the mirror up to date. */
  async fetch(signal: AbortSignal): Promise<void> {
    if (this.location.folder !== undefined) return;
    if (!this.isPresent) {
      await mkdir(this.#mirror, { recursive: true, mode: 0o700 });
      await this.read(['init', '--quiet', '--bare', '--template='], signal);
    }
    const options = ['--quiet', '--prune', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules'];
    const result = await this.#contact(
      [...this.#place(), '-c', 'gc.autoDetach=false', 'fetch', ...options],
      '+refs/heads/*:refs/heads/*',
      signal,
    );
    // A crash can leave a lock or half an object behind. The next try then starts a new mirror.
    if (!result.ok && DAMAGED.test(result.stderr)) await rm(this.#mirror, { recursive: true, force: true });
    outputOfGit(result);
  }

  /** Throws unless the repository can be read. It writes nothing. */
  async look(signal: AbortSignal): Promise<void> {
    if (this.location.folder !== undefined) await this.read(['rev-parse', '--git-dir'], signal);
    else outputOfGit(await this.#contact(['ls-remote'], 'HEAD', signal));
  }

  #place(): string[] {
    const { folder } = this.location;
    return folder === undefined ? ['--git-dir', this.#mirror] : ['-C', folder];
  }

  #contact(command: string[], refs: string, signal: AbortSignal): Promise<ProgramResult> {
    return this.#token.use(async (token) => {
      const remote = { ...this.location, password: token || this.location.password };
      const result = await this.#run([...command, '--', remote.shown, refs], signal, { remote });
      return { ...result, status: UNAUTHORISED.test(result.stderr) ? 401 : 0 };
    });
  }

  #run(args: string[], signal: AbortSignal, { input, remote }: { input?: string; remote?: Location }) {
    return runGit(args, {
      mayBeBare: true,
      input,
      signal,
      cwd: this.#context.projectDir,
      env: gitEnvironment(this.#context.env(), remote),
      maxOutputBytes: MOST_OUTPUT_BYTES,
    });
  }
}
