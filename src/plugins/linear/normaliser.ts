// Builds every Linear event, whether it was polled or pushed.
import { digest } from '../../base/digest';
import type { JsonObject } from '../../base/json';
import type { Emission, Provenance } from '../../graph/event';
import { identify, secondsOf } from '../../sdk/polling/happening';
import {
  type Comment,
  type Doer,
  type Edit,
  type Field,
  type Issue,
  type IssueRef,
  keyOf,
  type Named,
} from './resources';

export function issueCreated(issue: Issue, by: Doer): Emission {
  const state = issue.state?.name;
  return build('issue.created', [issue.id], issue, by, {
    provenance: { state },
    payload: { action: 'issue_created', issue_description: issue.description ?? '', state },
  });
}

export function issueChanged(issue: IssueRef, field: Field, edit: Edit): Emission {
  const identity = [issue.id, secondsOf(edit.time), digest(keyOf(edit.after[field])).slice(0, 12)];
  return build(`issue.${field}_changed`, identity, issue, edit.by, {
    provenance: field === 'state' ? { state: edit.after.state?.name } : {},
    payload: { action: `${field}_changed`, ...DIFFERENCES[field](edit) },
  });
}

export function commentCreated(issue: IssueRef, comment: Comment, by: Doer): Emission {
  return build('comment.created', [comment.id], issue, by, {
    provenance: {
      url: comment.url ?? issue.url,
      issue_assignee: issue.assignee?.name ?? null,
      issue_creator: issue.creator?.name ?? null,
    },
    payload: { action: 'comment_created', comment_id: comment.id, comment_body: comment.body },
  });
}

export function raw(kind: string, payload: unknown, by: Doer): Emission {
  return { provenance: { platform: 'linear', platform_event: kind, ...authorOf(by) }, payload };
}

const DIFFERENCES: Record<Field, (edit: Edit) => JsonObject> = {
  state: ({ before, after }) => ({
    previous_state: before.state?.name ?? 'Unknown',
    new_state: after.state?.name ?? 'Unknown',
  }),
  assignee: ({ before, after }) => ({
    previous_assignee: before.assignee?.name ?? null,
    new_assignee: after.assignee?.name ?? null,
  }),
  priority: ({ before, after }) => ({ previous_priority: before.priority, new_priority: after.priority }),
  labels: ({ before: { labels: before = [] }, after: { labels: after = [] } }) => ({
    previous_labels: namesOf(before),
    new_labels: namesOf(after),
    added_labels: namesOf(without(after, before)),
    removed_labels: namesOf(without(before, after)),
  }),
  delegate: ({ before, after }) => ({
    old_delegate_id: before.delegate?.id ?? null,
    new_delegate: after.delegate?.name ?? null,
    new_delegate_id: after.delegate?.id ?? null,
  }),
};

export function without(labels: Named[], others: Named[]): Named[] {
  return labels.filter(({ id }) => !others.some((other) => other.id === id));
}

const namesOf = (labels: Named[]): string[] => labels.map(({ name }) => name).sort();

function authorOf({ user, bot, outsider }: Doer): Pick<Provenance, 'author' | 'author_type'> {
  if (user) return { author: user.name, author_type: user.app ? 'bot' : user.guest ? 'external' : 'team_member' };
  // What an outsider writes comes through an integration, so both are set.
  if (outsider) return { author: outsider.name, author_type: 'external' };
  if (bot) return { author: bot.name ?? bot.type ?? 'unknown', author_type: 'bot' };
  return { author: 'unknown', author_type: 'unknown' };
}

function build(
  kind: string,
  identity: unknown[],
  { identifier: issue_id, title, url }: IssueRef,
  by: Doer,
  { provenance, payload }: { provenance: JsonObject; payload: JsonObject },
): Emission {
  return {
    ...identify('linear', kind, ...identity),
    provenance: { platform: 'linear', platform_event: kind, ...authorOf(by), issue_id, url, ...provenance },
    payload: { ...payload, issue_id, issue_title: title },
  };
}
