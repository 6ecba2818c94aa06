import type { AuthorType } from '../../graph/event';
import type { Account, Authored, Run, Topic } from './resources';

export interface Author {
  author: string;
  author_type: AuthorType;
}

const TEAM = new Set(['OWNER', 'MEMBER', 'COLLABORATOR']);
/** Only someone who can write to the repository sets off a run in these ways. */
const NEEDS_WRITE_ACCESS = new Set(['push', 'workflow_dispatch', 'schedule', 'merge_group', 'release', 'create']);

export const loginOf = (account: Account | null | undefined): string => account?.login ?? 'unknown';

export function isTeam({ author_association = '' }: Authored): boolean {
  return TEAM.has(author_association);
}

export function writerOf({ user, author_association }: Authored): Author {
  if (author_association === undefined) return named(user, 'unknown');
  return named(user, TEAM.has(author_association) ? 'team_member' : 'external');
}

/** GitHub gives no association for someone who merely acts, unless they also wrote one of `nearby`. */
export function actorOf(
  account: Account | null | undefined,
  nearby: (Authored | undefined)[],
  otherwise: AuthorType,
): Author {
  const written = account && nearby.find((each) => each?.user?.login === account.login);
  return written ? writerOf({ ...written, user: account }) : named(account, otherwise);
}

export function starterOf(run: Run, pull: Topic | undefined): Author {
  if (isFromFork(run)) return actorOf(run.actor, [pull], 'external');
  const trusted = NEEDS_WRITE_ACCESS.has(run.event ?? '') || run.event === 'pull_request';
  return actorOf(run.actor, [pull], trusted ? 'team_member' : 'unknown');
}

/**
 * Polling cannot tell who pushed, so the pull request's author stands in, unless that would vouch for a stranger: anyone
 * may have write access to a fork.
 */
export function presumedPusher(pull: Topic): Account | null | undefined {
  const isOwnBranch = pull.head?.repo?.id === pull.base?.repo?.id;
  return isOwnBranch || writerOf(pull).author_type === 'external' ? pull.user : null;
}

/** A fork that has been deleted is null. Only the id of a repository outlasts a rename. */
function isFromFork({ head_repository: head, repository }: Run): boolean {
  if (head === undefined) return false;
  return head?.id === undefined || head.id !== repository?.id;
}

function named(account: Account | null | undefined, type: AuthorType): Author {
  if (!account?.login) return { author: 'unknown', author_type: 'unknown' };
  const isBot = account.type === 'Bot' || account.login.endsWith('[bot]');
  return { author: account.login, author_type: isBot ? 'bot' : type };
}
