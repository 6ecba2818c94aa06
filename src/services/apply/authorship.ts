// Who applies, and from which commit: what the history records of a revision.
import { hostname } from 'node:os';
import type { Host } from '../host';

export function whoIs({ env }: Host): string {
  if (env.GITHUB_ACTOR) return `${env.GITHUB_ACTOR} (GitHub Actions)`;
  if (env.GITLAB_USER_LOGIN) return `${env.GITLAB_USER_LOGIN} (GitLab CI)`;
  return `${env.USER ?? env.LOGNAME ?? env.USERNAME ?? `uid ${process.getuid?.()}`}@${hostname()}`;
}

/** With `-dirty` if files under `dir` differ from it. Undefined without git, a repository or a first commit. */
export async function commitOf(dir: string): Promise<string | undefined> {
  const { runGit } = await import('../../sdk/process/git');
  const args = ['--no-optional-locks', 'status', '--porcelain=v2', '--branch', '--no-ahead-behind', '--', '.'];
  const { stdout: status } = await runGit(args, { cwd: dir, timeoutMs: 10_000 });
  const commit = /^# branch\.oid ([0-9a-f]{12})/m.exec(status)?.[1];
  return commit && (/^[^#\n]/m.test(status) ? `${commit}-dirty` : commit);
}
