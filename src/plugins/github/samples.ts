import type { Emission } from '../../graph/event';
import type { OptInKind } from './kinds';
import { Normaliser } from './normaliser';
import type { Delivery } from './resources';

const WEB = 'https://github.com/acme/widgets';
const time = '2030-01-07T09:00:00Z';
const times = { created_at: time, updated_at: time };
const by = (login: string) => ({ user: { login }, author_association: 'MEMBER' });
const topic = { ...times, ...by('alice'), state: 'open', labels: ['needs-review'], assignees: [{ login: 'bob' }] };
const head = { ref: 'retry-uploads', sha: '6dcb09b5b57875f334f61aebed695e2e4193db5e' };
const pull = {
  ...topic,
  number: 42,
  title: 'Retry uploads',
  body: 'Fixes #41.',
  html_url: `${WEB}/pull/42`,
  head,
  base: { ref: 'main' },
};
const issue = {
  ...topic,
  number: 41,
  title: 'Uploads fail on slow links',
  body: 'They time out after a minute.',
  html_url: `${WEB}/issues/41`,
};
const check = { ...times, status: 'completed', conclusion: 'failure', head_branch: head.ref, head_sha: head.sha };

/** Made by the real normaliser, so they cannot drift from it. */
export function samples(): Emission[] {
  const events = new Normaliser('acme/widgets');
  const said = (id: number, body: string) => ({ ...times, ...by('bob'), id, body, html_url: `${pull.html_url}#${id}` });
  const asIssue = { ...pull, pull_request: {} };
  const triage = (target: string) => ({ target, actor: { login: 'bob' }, time });
  const run = { ...check, id: 9001, name: 'CI', event: 'pull_request', run_number: 310, actor: pull.user };
  const suite = { ...check, id: 9002, app: { slug: 'github-actions', name: 'GitHub Actions' } };
  const optIn = (kind: OptInKind, fields: Delivery = {}): Emission => {
    const [subject, action] = kind.split('.');
    const about = subject === 'issues' ? { issue } : { pull_request: pull };
    const body: Delivery = { action, sender: { login: 'alice' }, ...about, ...fields };
    return events.optIn(kind, body.issue ?? pull, body, time);
  };
  return [
    events.review(pull, { ...said(7001, 'Please cap the number of tries.'), state: 'changes_requested' }),
    events.reviewComment(pull, {
      ...said(7002, 'This never ends.'),
      path: 'upload.ts',
      line: 8,
      diff_hunk: '@@ -8 +8 @@',
    }),
    events.issueComment(asIssue, said(7003, 'Is this ready?')),
    events.issueComment(asIssue, said(7003, 'Is this ready to merge?'), 'edited'),
    events.pull(pull, 'opened'),
    events.pull(pull, 'ready_for_review', time),
    events.pull(pull, 'closed', time),
    events.pull({ ...pull, merged_by: { login: 'bob' } }, 'merged'),
    events.issueOpened(issue),
    events.issueTriaged(issue, 'labeled', triage('needs-review')),
    events.issueTriaged(issue, 'assigned', triage('bob')),
    events.run({ ...run, html_url: `${WEB}/actions/runs/9001` }, pull),
    events.suite({ ...suite, url: 'https://api.github.com/repos/acme/widgets/check-suites/9002' }, pull),
    optIn('pull_request.synchronize', { before: '9049f1265b7d61be4a8904a9a27120d2064dab3b', after: head.sha }),
    optIn('pull_request.review_requested', { requested_reviewer: { login: 'bob' } }),
    optIn('pull_request.labeled', { label: { name: 'needs-review' } }),
    optIn('pull_request.assigned', { assignee: { login: 'bob' } }),
    optIn('pull_request.reopened'),
    optIn('issues.closed', { issue: { ...issue, state: 'closed' } }),
    optIn('issues.reopened'),
  ];
}
