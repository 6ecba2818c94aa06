// Turns a webhook into the events that polling would give for the same thing.
import type { Emission } from '../../graph/event';
import type { LinearApi } from './api';
import { type IssueHistory, readIssueHistory } from './history';
import { commentCreated, issueChanged, issueCreated, raw } from './normaliser';
import { type Notice, senderOf, subjectOf } from './notices';
import { NAMES } from './queries';
import {
  type Comment,
  changedFields,
  type Doer,
  type Field,
  type Fields,
  type Issue,
  type IssueRef,
  keyOf,
  type Named,
  type Person,
  type Placed,
} from './resources';

type Ids = Partial<Record<'stateId' | 'assigneeId' | 'delegateId', string | null>> & { labelIds?: string[] | null };

export interface Delivery extends Notice {
  type?: string;
  action?: string;
  url?: string;
  createdAt: string;
  actor?: { id: string; name?: string; service?: string; type?: string } | null;
  data?: Issue & Ids & Placed & Comment & { issueId?: string; issue?: IssueRef & Placed; user?: Person | null };
  /** The old values of what changed. Linear gives ids here, not names. */
  updatedFrom?: Ids & Partial<Fields>;
}

/** What the API adds to a webhook. */
export interface Background {
  history?: IssueHistory;
  named: Person[];
}

export function issueIdOf(body: Delivery): string | undefined {
  const { type, data } = body;
  if (!data) return subjectOf(body)?.id;
  return type === 'Issue' ? data.id : (data.issueId ?? data.issue?.id);
}

export async function readBackground(api: LinearApi, body: Delivery): Promise<Background> {
  const { stateId, assigneeId, delegateId, labelIds } = body.updatedFrom ?? {};
  const ids = [(body.actor ?? senderOf(body))?.id, stateId, assigneeId, delegateId, ...(labelIds ?? [])].filter(
    Boolean,
  );
  const issueId = issueIdOf(body);
  const [history, lists] = await Promise.all([
    issueId === undefined ? undefined : readIssueHistory(api, issueId),
    ids.length === 0 ? {} : api.query<Record<string, { nodes: Person[] }>>(NAMES, { ids }),
  ]);
  return { history, named: Object.values<{ nodes: Person[] }>(lists).flatMap(({ nodes }) => nodes) };
}

export function eventsOf(
  kind: string,
  body: Delivery & Required<Pick<Delivery, 'data'>>,
  background: Background,
): Emission[] {
  const { data } = body;
  const { history, named } = background;
  const by = doerOf(body, named);
  const issue = { ...data, url: data.url ?? body.url };
  if (kind === 'issue.create') return [issueCreated(issue, history?.creator ?? by)];
  const commentedOn = history?.issue ?? data.issue;
  if (kind === 'comment.create' && commentedOn) return [commentCreated(commentedOn, issue, by)];

  const edit = {
    before: fieldsOf(body.updatedFrom ?? {}, [...named, ...(data.labels ?? [])]),
    after: fieldsOf(data, named),
    by,
  };
  const changes = (kind === 'issue.update' ? changedFields(edit) : []).map((field) => {
    const time = data.updatedAt ?? body.createdAt;
    return issueChanged(issue, field, { ...edit, time: recordedTime(history, field, edit.after, time) });
  });
  return changes.length > 0 ? changes : [raw(kind, body.type === 'Issue' ? { data } : body, by)];
}

/** The history files a run of edits under the time of its first, so that is the time by which polling knows them. */
function recordedTime(history: IssueHistory | undefined, field: Field, after: Partial<Fields>, time: string): string {
  const isNear = (earlier: string, later: string): boolean => Date.parse(earlier) - Date.parse(later) < 1000;
  const entry = history?.edits.findLast(
    (edit) =>
      isNear(edit.time, time) &&
      isNear(time, edit.amended) &&
      changedFields(edit).includes(field) &&
      keyOf(edit.after[field]) === keyOf(after[field]),
  );
  return entry?.time ?? time;
}

/** Only the fields that `values` mentions: null is a value, as in "had no assignee". */
function fieldsOf(
  values: Ids & Partial<Omit<Fields, 'assignee'>> & { assignee?: Named | null },
  named: Named[],
): Partial<Fields> {
  const find = (id: string): Named => named.find((each) => each.id === id) ?? { id, name: 'Unknown' };
  const fields: Partial<Fields> = {};
  for (const field of ['state', 'assignee', 'delegate'] as const) {
    const whole = values[field];
    const id = values[`${field}Id`];
    if (whole) fields[field] = { id: whole.id ?? id ?? whole.name, name: whole.name };
    else if (whole === null || id !== undefined) fields[field] = id ? find(id) : null;
  }
  if (values.priority !== undefined) fields.priority = values.priority ?? 0;
  if (values.labels || values.labelIds !== undefined) fields.labels = values.labels ?? values.labelIds?.map(find) ?? [];
  return fields;
}

function doerOf({ type, action, actor, data }: Delivery, named: Person[]): Doer {
  if (!actor) return action === 'create' ? { user: type === 'Issue' ? data?.creator : data?.user } : {};
  const name = actor.name ?? actor.service ?? 'unknown';
  if (/external/i.test(actor.type ?? '')) return { outsider: { name } };
  if (!/^user$/i.test(actor.type ?? 'user')) return { bot: { name } };
  return { user: named.find(({ id }) => id === actor.id) ?? { id: actor.id, name } };
}
