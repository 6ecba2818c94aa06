import { shorten } from '../../base/text';
import type { Emission } from '../../graph/event';

export const BRANCH_KINDS = ['branch.created', 'branch.force_pushed', 'branch.deleted'] as const;
export type BranchKind = (typeof BRANCH_KINDS)[number];

export interface Person {
  name: string;
  email: string;
  date: string;
}

export interface Commit {
  sha: string;
  parents: string[];
  author: Person;
  committer: Person;
  message: string;
  /** What differs from the first parent. */
  files: string[];
  /** From its trailer. */
  wake?: string;
}

/** A branch's head went from one commit to another. A new branch has no `before`, and a deleted one no `after`. */
export interface Move {
  branch: string;
  before?: string;
  after?: string;
}

const MOST_FILES = 1000;
const LONGEST_MESSAGE = 65_536;

export function commitEvent(repo: string, branch: string, commit: Commit): Emission {
  const { sha, parents, author, committer, files, wake } = commit;
  const message = shorten(commit.message, LONGEST_MESSAGE);
  return {
    provenance: {
      platform: 'git',
      platform_event: parents.length > 1 ? 'merge' : 'commit',
      author: author.name,
      author_type: author.name.endsWith('[bot]') ? 'bot' : 'unknown',
      repo,
      branch,
    },
    payload: {
      repo,
      branch,
      sha,
      parents,
      author,
      committer,
      subject: message.split('\n', 1)[0],
      message,
      files: files.slice(0, MOST_FILES),
      files_changed: files.length,
    },
    deliveryId: `${sha} ${branch}`,
    cause: wake,
  };
}

export function branchEvent(repo: string, kind: BranchKind, { branch, before, after }: Move, cause?: string): Emission {
  return {
    provenance: { platform: 'git', platform_event: kind, repo, branch },
    payload: { repo, branch, before: before ?? null, after: after ?? null },
    cause,
  };
}
