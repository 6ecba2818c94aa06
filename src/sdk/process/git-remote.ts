// What it takes to reach a repository that a config names.
import { unescape as percentDecode } from 'node:querystring';
import { oneLine } from '../../base/text';
import { TOKEN_AS_USER } from '../config/secrets';
import { basicAuth } from '../http/client';
import type { Environment, PluginContext } from '../plugin';
import { configuredPath } from './paths';
import type { ProgramResult } from './run';

/** Set when the daemon was started from a git hook, and they would point git at that repository. */
const OTHER_REPOSITORY = /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|NAMESPACE|QUARANTINE_PATH)$/;
export const UNAUTHORISED = /authentication failed|could not read (username|password)|error: 401/i;

export interface Location {
  /** As written, less any credentials: what git, events and messages are given. */
  shown: string;
  /** Absent for a remote. */
  folder?: string;
  user?: string;
  password?: string;
}

export function locate(repo: string, context: PluginContext): Location {
  // Git's own rule: a colon before the first slash makes it a URL or an ssh address.
  if (!/^[^/]+:/.test(repo)) return { shown: repo, folder: configuredPath(repo, context) };
  const [, scheme, user = '', password, rest] = /^([\w+.-]+:\/\/)([^/:]*)(?::([^/]*))?@(.*)$/s.exec(repo) ?? [];
  // A plain user name stays, for ssh and for git's credential helpers.
  if (!scheme || (password === undefined && !TOKEN_AS_USER.test(repo))) return { shown: repo, user: user || undefined };
  return { shown: `${scheme}${rest}`, user: percentDecode(user), password: percentDecode(password ?? '') };
}

/** The credentials for `remote` travel in the environment, where neither `ps`, git's messages nor its files show them. */
export function gitEnvironment(daemon: Environment, remote?: Location): Environment {
  const env = Object.fromEntries(Object.entries(daemon).filter(([name]) => !OTHER_REPOSITORY.test(name)));
  if (remote?.password === undefined) return env;
  const index = Number(env.GIT_CONFIG_COUNT ?? 0);
  return {
    ...env,
    GIT_CONFIG_COUNT: String(index + 1),
    [`GIT_CONFIG_KEY_${index}`]: `http.${remote.shown}.extraHeader`,
    [`GIT_CONFIG_VALUE_${index}`]: `Authorization: ${basicAuth(remote.user ?? 'x-access-token', remote.password)}`,
  };
}

/** What git printed. Throws, in git's words, unless it succeeded. */
export function outputOfGit({ ok, summary, stdout, stderr }: ProgramResult): string {
  if (ok) return stdout;
  // Git's own words for this speak of a terminal.
  const hint = UNAUTHORISED.test(stderr) ? ' (the credentials are missing, or were refused)' : '';
  throw new Error(`git ${summary}${hint}${stderr.trim() && `: ${oneLine(stderr)}`}`);
}
