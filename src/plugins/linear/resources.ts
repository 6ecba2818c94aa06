// The fields that we read. A webhook has fewer of them than a query's reply.

export interface Named {
  id: string;
  name: string;
}

export interface Person extends Named {
  app?: boolean;
  guest?: boolean;
}

/** Whoever did something: a user, else an integration, else someone outside the workspace. */
export interface Doer {
  user?: Person | null;
  bot?: { name?: string | null; type?: string } | null;
  outsider?: { name: string } | null;
}

export interface IssueRef {
  id: string;
  identifier: string;
  title: string;
  url: string;
  assignee?: Person | null;
  creator?: Person | null;
}

export interface Placed {
  team?: { id?: string; key?: string } | null;
  project?: { name?: string } | null;
}

/** The fields whose changes are events. */
export interface Fields {
  state: Named | null;
  assignee: Named | null;
  priority: number;
  labels: Named[];
  delegate: Named | null;
}

export type Field = keyof Fields;
export const FIELDS = ['state', 'assignee', 'priority', 'labels', 'delegate'] as const satisfies Field[];

export interface Issue extends IssueRef, Omit<Fields, 'assignee'> {
  description?: string | null;
  createdAt: string;
  updatedAt: string;
}

export interface Comment {
  id: string;
  body: string;
  url?: string;
}

/** Some fields of one issue, before and after someone changed them. */
export interface Edit {
  before: Partial<Fields>;
  after: Partial<Fields>;
  by: Doer;
  /** When the first of the changes was made. */
  time: string;
}

export interface Page<Node> {
  nodes: Node[];
  pageInfo: { hasNextPage: boolean; endCursor?: string | null };
}

/** What tells one value of a field from another. */
export function keyOf(value: Fields[Field] | undefined): string {
  if (Array.isArray(value)) return String(value.map(({ id }) => id).sort());
  return typeof value === 'number' ? String(value) : (value?.id ?? '');
}

export function changedFields({ before, after }: Pick<Edit, 'before' | 'after'>): Field[] {
  return FIELDS.filter((field) => field in before && keyOf(before[field]) !== keyOf(after[field]));
}
