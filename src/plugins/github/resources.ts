// The fields that we read, which the REST API and webhooks spell alike.

export interface Account {
  login: string;
  type?: string;
}

export interface Repository {
  id?: number;
  full_name?: string;
  owner?: Account | null;
}

export interface Authored {
  user?: Account | null;
  author_association?: string;
  html_url?: string;
}

/** An issue, a pull request, or a pull request as the issues API shows it. */
export interface Topic extends Authored {
  number: number;
  title?: string;
  body?: string | null;
  state?: string;
  labels?: (string | { name?: string })[] | null;
  assignees?: (Account | null)[] | null;
  created_at: string;
  updated_at: string;
  closed_at?: string | null;
  pull_request?: { merged_at?: string | null };
  draft?: boolean;
  merged?: boolean | null;
  merged_at?: string | null;
  merged_by?: Account | null;
  head?: Branch & { sha: string };
  base?: Branch;
}

interface Branch {
  ref: string;
  /** Null once a fork has been deleted. */
  repo?: Repository | null;
}

export interface Review extends Authored {
  id: number;
  state?: string;
  body?: string | null;
  submitted_at?: string | null;
}

export interface Comment extends Authored {
  id: number;
  body?: string;
  created_at: string;
  updated_at: string;
  issue_url?: string;
  pull_request_url?: string;
  diff_hunk?: string;
  path?: string;
  line?: number | null;
  in_reply_to_id?: number;
  pull_request_review_id?: number | null;
}

/** What was added to an issue or a pull request. */
export interface Addition {
  label?: { name: string };
  assignee?: Account | null;
  requested_reviewer?: Account | null;
  requested_team?: { slug?: string } | null;
}

export interface IssueEvent extends Addition {
  id: number;
  event: string;
  created_at: string;
  actor?: Account | null;
  issue?: Topic | null;
  assigner?: Account | null;
  review_requester?: Account | null;
}

/** What workflow runs and check suites share. */
export interface Check {
  id: number;
  status?: string | null;
  conclusion?: string | null;
  head_branch?: string | null;
  head_sha: string;
  repository?: Repository;
  head_repository?: Repository | null;
  pull_requests?: ({ number: number; base?: { repo?: Repository } } | null)[] | null;
  created_at: string;
  updated_at: string;
}

export interface Run extends Check {
  name?: string | null;
  event?: string;
  run_number?: number;
  run_attempt?: number;
  run_started_at?: string;
  html_url?: string;
  actor?: Account | null;
}

export interface Suite extends Check {
  url?: string | null;
  app?: { slug?: string; name?: string } | null;
  before?: string | null;
  after?: string | null;
}

export interface Delivery extends Addition {
  action?: string;
  repository?: Repository;
  sender?: Account | null;
  pull_request?: Topic;
  issue?: Topic;
  review?: Review;
  comment?: Comment;
  /** The head of a pull request before and after a push. */
  before?: string;
  after?: string;
  workflow_run?: Run;
  check_suite?: Suite;
}
