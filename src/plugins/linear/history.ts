// An issue, with its history read as edits.
import { type LinearApi, NotFound, nextCursor } from './api';
import { without } from './normaliser';
import { ISSUE } from './queries';
import type { Doer, Edit, Issue, Named, Page } from './resources';

export interface IssueHistory {
  issue: Issue;
  project: string | undefined;
  creator: Doer;
  /** Oldest first. Linear adds to an entry while the same person goes on editing, which moves `amended`. */
  edits: (Edit & { amended: string })[];
}

type Entry = Doer &
  Record<`${'from' | 'to'}${'State' | 'Assignee' | 'Delegate'}`, Named | null> &
  Record<'fromPriority' | 'toPriority', number | null> &
  Record<'addedLabels' | 'removedLabels', Named[] | null> &
  Record<'createdAt' | 'updatedAt', string>;

interface IssueNode extends Omit<Issue, 'labels'> {
  labels: { nodes: Named[] };
  project: { name: string } | null;
  botActor: Doer['bot'];
  externalUserCreator: Doer['outsider'];
  history: Page<Entry>;
}

/** Undefined once the issue has been deleted. */
export async function readIssueHistory(api: LinearApi, id: string): Promise<IssueHistory | undefined> {
  const node = await readWhole(api, id).catch((error: unknown) => {
    if (error instanceof NotFound) return undefined;
    throw error;
  });
  if (!node) return undefined;
  return {
    issue: { ...node, labels: node.labels.nodes },
    project: node.project?.name,
    creator: { user: node.creator, bot: node.botActor, outsider: node.externalUserCreator },
    edits: editsOf(node.history.nodes, node.labels.nodes),
  };
}

/** The order of the entries is not documented, so none can be left unread. */
async function readWhole(api: LinearApi, id: string, tries = 5): Promise<IssueNode> {
  const read = async (after?: string) => (await api.query<{ issue: IssueNode }>(ISSUE, { id, after })).issue;
  const node = await read();
  for (let after = nextCursor(node.history, undefined); after !== undefined; ) {
    const { updatedAt, history } = await read(after);
    // If the issue changed between pages, its labels no longer agree with its history, so it is read again.
    if (updatedAt !== node.updatedAt && tries > 1) return readWhole(api, id, tries - 1);
    node.history.nodes.push(...history.nodes);
    after = nextCursor(history, after);
  }
  return node;
}

/** An entry names only the labels that came and went, so the whole lists are worked out backwards from today's. */
function editsOf(entries: Entry[], current: Named[]): IssueHistory['edits'] {
  let labels = current;
  const newestFirst = entries.toSorted((a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt));
  const edits = newestFirst.map((entry) => {
    const added = entry.addedLabels ?? [];
    const removed = entry.removedLabels ?? [];
    const after = labels;
    labels = [...without(after, [...added, ...removed]), ...removed];
    const side = (end: 'from' | 'to') => ({
      state: entry[`${end}State`],
      assignee: entry[`${end}Assignee`],
      priority: entry[`${end}Priority`] ?? 0,
      delegate: entry[`${end}Delegate`],
    });
    return {
      before: { ...side('from'), labels },
      after: { ...side('to'), labels: after },
      by: { user: entry.user, bot: entry.bot },
      time: entry.createdAt,
      amended: entry.updatedAt,
    };
  });
  return edits.reverse();
}
