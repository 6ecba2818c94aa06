// Reaches a repository through the git program. A folder is read in place, and a remote through a mirror.
import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { oneLine } from '../../base/text';
import type { GitConfig } from '../../generated/source-git';
import { basicAuth } from '../../sdk/http/client';
import { createToken, type Token } from '../../sdk/http/token';
import type { Environment, PluginContext } from '../../sdk/plugin';
import { runGit } from '../../sdk/process/git';
import type { ProgramResult } from '../../sdk/process/run';
import { type Location, locate } from './location';

/** Set when the daemon was started from a git hook, and they would point git at that repository. */
const OTHER_REPOSITORY = /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|NAMESPACE|QUARANTINE_PATH)$/;
const DAMAGED = /\.lock'|corrupt|bad object|is empty|not a git repository|unable to update local ref/i;
const UNAUTHORISED = /authentication failed|could not read (username|password)|error: 401/i;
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
    return outputOf(await this.#run([...this.#place(), ...args], signal, { input }));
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
    outputOf(result);
  }

  /** Throws unless the repository can be read. It writes nothing. */
  async look(signal: AbortSignal): Promise<void> {
    if (this.location.folder !== undefined) await this.read(['rev-parse', '--git-dir'], signal);
    else outputOf(await this.#contact(['ls-remote'], 'HEAD', signal));
  }

  #place(): string[] {
    const { folder } = this.location;
    return folder === undefined ? ['--git-dir', this.#mirror] : ['-C', folder];
  }

  /** Credentials travel in the environment, where neither `ps`, git's messages nor the mirror's files show them. */
  #contact(command: string[], refs: string, signal: AbortSignal): Promise<ProgramResult> {
    const { shown, user = 'x-access-token', password } = this.location;
    return this.#token.use(async (token) => {
      const secret = token || password;
      const header = secret === undefined ? undefined : `Authorization: ${basicAuth(user, secret)}`;
      const result = await this.#run([...command, '--', shown, refs], signal, { header });
      return { ...result, status: UNAUTHORISED.test(result.stderr) ? 401 : 0 };
    });
  }

  #run(args: string[], signal: AbortSignal, { input, header }: { input?: string; header?: string }) {
    const inherited = Object.entries(this.#context.env()).filter(([name]) => !OTHER_REPOSITORY.test(name));
    const env: Environment = Object.fromEntries(inherited);
    return runGit(args, {
      mayBeBare: true,
      input,
      signal,
      cwd: this.#context.projectDir,
      env: header ? withSetting(env, `http.${this.location.shown}.extraHeader`, header) : env,
      maxOutputBytes: MOST_OUTPUT_BYTES,
    });
  }
}

function withSetting(env: Environment, key: string, value: string): Environment {
  const index = Number(env.GIT_CONFIG_COUNT ?? 0);
  return {
    ...env,
    GIT_CONFIG_COUNT: String(index + 1),
    [`GIT_CONFIG_KEY_${index}`]: key,
    [`GIT_CONFIG_VALUE_${index}`]: value,
  };
}

function outputOf({ ok, summary, stdout, stderr }: ProgramResult): string {
  if (ok) return stdout;
  // Git's own words for this speak of a terminal.
  const hint = UNAUTHORISED.test(stderr) ? ' (the credentials are missing, or were refused)' : '';
  throw new Error(`git ${summary}${hint}${stderr.trim() && `: ${oneLine(stderr)}`}`);
}
