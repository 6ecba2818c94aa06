// Says what Codex's sandbox allows. It takes a profile, since `--sandbox` cannot deny the reading of a file.
import { join } from 'node:path';
import { runGit } from '../../../sdk/process/git';
import type { Launch } from './preset';

type Rules = Record<string, 'read' | 'write' | 'deny'>;

/** Codex takes a path with any of these characters for a pattern. */
const IS_PATTERN = /[*?[\]]/;

export async function codexPermissions(launch: Launch): Promise<string[]> {
  const { access, denied } = launch;
  const rules: Rules = {
    ':root': access === 'full' ? 'write' : 'read',
    ...(access === 'write' && { ':tmpdir': 'write', ':slash_tmp': 'write' }),
    ...(access !== 'read' && (await rulesForCommitting(launch))),
    [`${escaped(denied.envFiles)}*`]: 'deny',
    // A pattern matches only files, and never a folder.
    [IS_PATTERN.test(denied.stateDir) ? `${escaped(denied.stateDir)}/**` : denied.stateDir]: 'deny',
  };
  const table = Object.entries(rules).map(([path, rule]) => `${JSON.stringify(path)}="${rule}"`);
  if (access !== 'read') table.push('":workspace_roots"={"."="write"}');
  const settings = [
    'approval_policy="never"',
    'default_permissions="orgloop"',
    `permissions.orgloop={filesystem={${table.join(',')}},network={enabled=${access === 'full'}}}`,
  ];
  return settings.flatMap((setting) => ['-c', setting]);
}

function escaped(path: string): string {
  return path.replace(/[*?[\]{}]/g, '[$&]');
}

/** Codex keeps git's folders read-only unless they are named. */
async function rulesForCommitting({ access, cwd, env }: Launch): Promise<Rules> {
  const args = ['rev-parse', '--path-format=absolute', '--git-dir', '--git-common-dir'];
  const [own, shared] = (await runGit(args, { cwd, env })).stdout.split('\n');
  const rules: Rules = {};
  if (!own || !shared) return rules;
  rules[own] = 'write';
  rules[shared] = 'write';
  // Git's settings can name programs, which would later run outside the sandbox.
  if (access === 'write') for (const name of ['config', 'hooks']) rules[join(shared, name)] = 'read';
  return rules;
}
