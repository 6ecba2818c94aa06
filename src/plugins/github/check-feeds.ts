// Workflow runs and check suites. Neither is listed by when it finished, so those in progress are remembered.
import type { GithubFeed } from './feeds';
import type { Reader } from './reader';
import type { Run, Suite, Topic } from './resources';

const DAY = 86_400_000;
/** GitHub ends any run after this long. A later update is housekeeping, such as its logs expiring. */
const LONGEST_RUN_MS = 36 * DAY;
/** A run may stand still in these for weeks, as when it waits for an approval. */
const STANDING = ['waiting', 'queued', 'pending'];
const WATCHED_PULLS = 10;

export const runs: GithubFeed = (reader, { events, conclusions }) =>
  reader.read<Run>({
    pages: listRuns(reader),
    stamp: (run) => [run.id, run.updated_at],
    async visit(latest) {
      const { api, sweep } = reader;
      for (let run: Run | undefined = latest; run; ) {
        const attempt: Run = run;
        const number: number = attempt.run_attempt ?? 1;
        const startedAt = Date.parse(attempt.run_started_at ?? attempt.created_at);
        if (attempt.status === 'completed' && Date.parse(attempt.updated_at) - startedAt < LONGEST_RUN_MS) {
          await sweep.offer(`${attempt.id} ${number}`, attempt.updated_at, async () =>
            conclusions.includes(attempt.conclusion ?? '') ? events.run(attempt, await api.pullOf(attempt)) : undefined,
          );
        }
        // A re-run hides the attempt before it, which may also have ended since the last poll.
        const hidesOne = number > 1 && startedAt >= sweep.from;
        run = hidesOne ? await api.lookUp<Run>(`/actions/runs/${attempt.id}/attempts/${number - 1}`) : undefined;
      }
    },
  });

async function* listRuns(reader: Reader): AsyncIterable<Run[]> {
  const unlisted = new Set(reader.wasOpen);
  const note = (run: Run): Run => {
    unlisted.delete(`${run.id}`);
    if (run.status !== 'completed') reader.open.add(`${run.id}`);
    return run;
  };
  // A re-run keeps its place in the list, hence the pages beyond the window.
  const order = { by: (run: Run) => run.created_at, under: 'workflow_runs', leastPages: 2 };
  for await (const page of reader.newestFirst<Run>('/actions/runs?per_page=100', order)) yield page.map(note);
  for (const status of STANDING) {
    // One list shows that any number of them have not moved, but a few are cheaper to ask about by their ids.
    if (unlisted.size <= STANDING.length) break;
    const list = `/actions/runs?status=${status}&per_page=100`;
    yield (await reader.all<Run>(list, { watch: true, under: 'workflow_runs' })).map(note);
  }
  for (const id of [...unlisted]) {
    const run = await reader.ifChanged<Run>(`/actions/runs/${id}`);
    if (run === 'same') reader.open.add(id);
    else if (run) yield [note(run)];
  }
}

export const suites: GithubFeed = (reader, { events }) =>
  reader.read<Suite>({
    pages: listSuites(reader),
    stamp: (suite) => [suite.id, suite.updated_at],
    visit: (suite) =>
      reader.sweep.offer(`${suite.id} ${suite.updated_at}`, suite.updated_at, async () =>
        events.suite(suite, await reader.api.pullOf(suite)),
      ),
  });

/** Suites are listed by commit: the default branch's head, those of the busiest pull requests, and unfinished ones. */
async function* listSuites(reader: Reader): AsyncIterable<Suite[]> {
  const refs = new Set(['HEAD', ...reader.wasOpen]);
  const list = `/pulls?state=open&sort=updated&direction=desc&per_page=${WATCHED_PULLS}`;
  for (const { head } of await reader.firstPage<Topic>(list)) if (head) refs.add(head.sha);
  for (const ref of refs) {
    const reply = await reader.ifChanged<{ check_suites: Suite[] }>(`/commits/${ref}/check-suites?per_page=100`);
    if (reply === 'same' && reader.wasOpen.includes(ref)) reader.open.add(ref);
    if (reply === 'same' || !reply) continue;
    // An app that ignores a commit leaves its suite `queued` for ever, so that does not count.
    for (const { status, head_sha } of reply.check_suites) if (status === 'in_progress') reader.open.add(head_sha);
    yield reply.check_suites.filter(({ status }) => status === 'completed');
  }
}
