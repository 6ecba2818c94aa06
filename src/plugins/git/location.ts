import { unescape as percentDecode } from 'node:querystring';
import { TOKEN_AS_USER } from '../../sdk/config/secrets';
import type { PluginContext } from '../../sdk/plugin';
import { configuredPath } from '../../sdk/process/paths';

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
