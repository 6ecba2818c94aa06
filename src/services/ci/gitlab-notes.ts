// Keeps one note for each project on a GitLab merge request.
import { UserError } from '../../base/errors';
import { HttpClient } from '../../sdk/http/client';
import type { Host } from '../host';
import type { Comment } from './reports';

interface Note {
  id: number;
  body: string;
  author: { id: number };
}

interface MergeRequest {
  iid: number;
  sha: string;
  source_project_id: number;
}

export type Commented = { skipped: 'no-token' | 'no-merge-request' } | { added: number; updated: number };

type Call = <Reply>(method: string, path: string, note?: string) => Promise<Reply>;

const PAGE_SIZE = 100;
const TIMEOUT_MS = 30_000;

export async function postNotes({ env }: Host, comments: readonly Comment[]): Promise<Commented> {
  if (!env.CI_API_V4_URL) {
    throw new UserError(
      'usage',
      'This is not a job of GitLab CI',
      'On GitHub, orgloop-comment.yml writes the comments.',
    );
  }
  if (!env.ORGLOOP_COMMENT_TOKEN) return { skipped: 'no-token' };
  const headers = { 'private-token': env.ORGLOOP_COMMENT_TOKEN, 'content-type': 'application/json' };
  const client = new HttpClient(env.CI_API_V4_URL, env, headers);
  const call: Call = async (method, path, note) => {
    const body = note && JSON.stringify({ body: note });
    const response = await client.send({ method, path, body }, AbortSignal.timeout(TIMEOUT_MS));
    if (response.ok) return response.json();
    const help = 'ORGLOOP_COMMENT_TOKEN needs the api scope and the Reporter role.';
    throw new UserError('no-comment', `GitLab answered ${response.summary()}`, help);
  };

  const requests = `/projects/${env.CI_PROJECT_ID}/merge_requests`;
  const numbers = env.CI_MERGE_REQUEST_IID ? [env.CI_MERGE_REQUEST_IID] : await openForBranch(call, requests, env);
  if (numbers.length === 0) return { skipped: 'no-merge-request' };
  const me = await call<Note['author']>('GET', '/user');
  const counts = { added: 0, updated: 0 };
  for (const number of numbers) {
    const path = `${requests}/${number}/notes`;
    const ours = (await allNotes(call, path)).filter(({ author }) => author.id === me.id);
    for (const { id, body, hasNews } of comments) {
      const marker = `<!-- orgloop-plan ${id} -->`;
      const earlier = ours.find((note) => note.body.startsWith(marker));
      if (!earlier && !hasNews) continue;
      await call(earlier ? 'PUT' : 'POST', earlier ? `${path}/${earlier.id}` : path, `${marker}\n${body}`);
      counts[earlier ? 'updated' : 'added']++;
    }
  }
  return counts;
}

/** A branch pipeline is not told its merge request. A fork can have a branch of the same name. */
async function openForBranch(call: Call, requests: string, env: Host['env']): Promise<number[]> {
  const query = new URLSearchParams({ state: 'opened', source_branch: env.CI_COMMIT_BRANCH ?? '' });
  const open = await call<MergeRequest[]>('GET', `${requests}?${query}`);
  return open
    .filter(({ sha, source_project_id }) => sha === env.CI_COMMIT_SHA && `${source_project_id}` === env.CI_PROJECT_ID)
    .map(({ iid }) => iid);
}

async function allNotes(call: Call, path: string): Promise<Note[]> {
  const notes: Note[] = [];
  for (let page = 1; ; page++) {
    const found = await call<Note[]>('GET', `${path}?per_page=${PAGE_SIZE}&page=${page}`);
    notes.push(...found);
    if (found.length < PAGE_SIZE) return notes;
  }
}
