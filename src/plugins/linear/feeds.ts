import type { JsonObject } from '../../base/json';
import type { Sweep } from '../../sdk/polling/sweep';
import type { LinearApi } from './api';
import { type IssueHistory, readIssueHistory } from './history';
import { commentCreated, issueChanged, issueCreated } from './normaliser';
import { CHANGED_ISSUES, NEW_COMMENTS } from './queries';
import { type Comment, changedFields, type Doer, FIELDS, type Fields, type IssueRef } from './resources';

/** By id: how each issue that is only minutes old stood when it was last seen. */
type NewIssues = Record<string, { createdAt: string; fields: Partial<Fields> }>;

/** Linear may keep no history of what is done to an issue in its first three minutes. */
const UNRECORDED_MS = 3 * 60_000;

export async function readIssues(api: LinearApi, scope: JsonObject, sweep: Sweep): Promise<void> {
  const newIssues = { ...(sweep.notes as NewIssues | undefined) };
  sweep.notes = newIssues;
  /** The issues whose latest update is in their history, so that no entry can still be on its way. */
  const explained = new Set<string>();
  await sweep.read<{ id: string; updatedAt: string }>({
    pages: api.pages(CHANGED_ISSUES, 'issues', { filter: { ...scope, updatedAt: since(sweep) } }),
    stamp: ({ id, updatedAt }) => [id, updatedAt],
    isExplained: ({ id }) => explained.has(id),
    async visit({ id }) {
      const askedAt = api.time;
      const history = await readIssueHistory(api, id);
      if (!history) return;
      const { issue, creator, edits } = history;
      const fields = beforeHistory(history);
      await sweep.offer(id, issue.createdAt, () => issueCreated({ ...issue, ...fields }, creator));

      const unrecorded = { before: newIssues[id]?.fields ?? {}, after: fields, by: {}, time: issue.updatedAt };
      for (const edit of [{ ...unrecorded, amended: issue.updatedAt }, ...edits]) {
        for (const field of changedFields(edit)) {
          const event = issueChanged(issue, field, edit);
          await sweep.offer(`${event.happening}`, edit.amended, () => event);
        }
      }
      const { createdAt, updatedAt } = issue;
      const recorded = [createdAt, ...edits.map(({ amended }) => amended)];
      if (recorded.some((time) => Date.parse(time) >= Date.parse(updatedAt))) explained.add(id);
      if (askedAt <= Date.parse(createdAt) + UNRECORDED_MS) newIssues[id] = { createdAt, fields };
      else delete newIssues[id];
    },
  });
  for (const [id, { createdAt }] of Object.entries(newIssues)) {
    if (Date.parse(createdAt) + UNRECORDED_MS < sweep.window.from) delete newIssues[id];
  }
}

export async function readComments(api: LinearApi, scope: JsonObject, sweep: Sweep): Promise<void> {
  await sweep.read<Comment & Doer & { createdAt: string; issue: IssueRef | null }>({
    pages: api.pages(NEW_COMMENTS, 'comments', { filter: { issue: scope, createdAt: since(sweep) } }),
    stamp: ({ id, createdAt }) => [id, createdAt],
    visit: (comment) =>
      sweep.offer(comment.id, comment.createdAt, () =>
        comment.issue ? commentCreated(comment.issue, comment, comment) : undefined,
      ),
  });
}

const since = ({ from }: Sweep) => ({ gte: new Date(from).toISOString() });

/** The fields as they stood before the first change that the history records. */
function beforeHistory({ issue, edits }: IssueHistory): Partial<Fields> {
  const original = (field: keyof Fields) =>
    (edits.find((edit) => changedFields(edit).includes(field))?.before ?? issue)[field];
  return Object.fromEntries(FIELDS.map((field) => [field, original(field)]));
}
