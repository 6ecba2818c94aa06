// What people do in a repository. Each act changes the records and queues the webhooks that GitHub would send.
import { randomUUID } from 'node:crypto';
import { sign } from '@octokit/webhooks-methods';

const ASSOCIATIONS = { alice: 'OWNER', bob: 'MEMBER', carol: 'COLLABORATOR', dave: 'CONTRIBUTOR', priya: 'MEMBER' };
/** Webhooks show these members as contributors. */
const PRIVATE_MEMBERS = ['priya'];

export function createRepository(clock, repo) {
  const records = { topics: [], reviews: [], reviewComments: [], comments: [], entries: [], attempts: [], suites: [] };
  const hooks = [];
  /** `lagMs` is how long new records take to show in lists. */
  const settings = { lagMs: 0 };
  let lastId = 1000;
  const now = () => new Date(clock.now()).toISOString().replace(/\.\d+/, '');
  const account = (login) => ({ id: 1, login, type: login.endsWith('[bot]') ? 'Bot' : 'User', url: '', html_url: '' });
  const by = (login) => ({ user: account(login), author_association: ASSOCIATIONS[login] ?? 'NONE' });
  const repositoryOf = (id, full_name) => ({
    id,
    full_name,
    name: full_name.split('/')[1],
    owner: { ...account(full_name.split('/')[0]), type: 'Organization' },
    url: `https://api.github.test/repos/${full_name}`,
    html_url: '',
    created_at: now(),
    updated_at: now(),
  });
  const repository = repositoryOf(7, repo);
  const add = (list, fields) => {
    const id = ++lastId;
    const links = { url: `https://api.github.test/${id}`, html_url: `https://github.test/${repo}/${id}` };
    list.push({
      id,
      ...links,
      created_at: now(),
      updated_at: now(),
      listedAt: clock.now() + settings.lagMs,
      ...fields,
    });
    return list.at(-1);
  };
  const touch = (record, fields = {}) => Object.assign(record, { updated_at: now() }, fields);
  const send = (name, action, sender, parts) => {
    const body = JSON.parse(JSON.stringify({ action, ...parts, repository, sender: account(sender) }), (_key, value) =>
      PRIVATE_MEMBERS.includes(value?.user?.login) ? { ...value, author_association: 'CONTRIBUTOR' } : value,
    );
    delete body.check_suite?.repository;
    hooks.push({ name, id: randomUUID(), body });
  };
  const change = (topic, action, actor, fields, parts = {}) => {
    touch(topic, fields);
    if (fields.merged) add(records.entries, { event: 'merged', actor: account(actor), issue: topic });
    // In an `assigned` entry the actor may be the assignee.
    const who = parts.assignee ? { actor: parts.assignee, assigner: account(actor) } : { actor: account(actor) };
    add(records.entries, { event: action, ...who, issue: topic, ...parts });
    if (topic.pull_request) send('pull_request', action, actor, { pull_request: topic, ...parts });
    else send('issues', action, actor, { issue: topic, ...parts });
  };
  const open = (author, { labels = [], assignees = [], ...fields }) =>
    add(records.topics, {
      ...{ number: records.topics.length + 1, title: 'Retry uploads', body: '', state: 'open', closed_at: null },
      ...{ ...by(author), assignee: null, assignees: assignees.map(account) },
      labels: labels.map((name) => ({ id: 1, url: '', name })),
      ...fields,
    });
  const branch = (ref, sha) => ({ ref, sha, label: `acme:${ref}`, user: account('acme'), repo: repository });
  const checkOn = (pull) => ({
    ...{
      status: 'in_progress',
      conclusion: null,
      head_branch: pull?.head.ref ?? 'main',
      head_sha: pull?.head.sha ?? 'ma1n',
    },
    repository,
    pull_requests: pull ? [{ id: 1, url: '', number: pull.number, head: pull.head, base: pull.base }] : [],
  });

  /** Gives the function that submits it. Its comments keep the times at which they were drafted. */
  function draftReview(pull, author, remarks = [], { body = 'Looked at it.', in_reply_to_id } = {}) {
    const about = { ...by(author), pull_request_url: `/pulls/${pull.number}` };
    const review = add(records.reviews, { ...about, pull: pull.number, state: 'PENDING', body });
    const drafted = {
      ...about,
      pull: pull.number,
      pull_request_review_id: review.id,
      in_reply_to_id,
      line: 8,
      pending: true,
      path: 'upload.ts',
      diff_hunk: '@@ -1 +1 @@',
    };
    const comments = remarks.map((text) => add(records.reviewComments, { ...drafted, body: text }));
    return (state = 'APPROVED') => {
      Object.assign(review, { state, submitted_at: now(), listedAt: clock.now() + settings.lagMs });
      const pull_request = touch(pull);
      send('pull_request_review', 'submitted', author, {
        pull_request,
        review: { ...review, state: state.toLowerCase() },
      });
      for (const comment of comments) {
        comment.pending = false;
        send('pull_request_review_comment', 'created', author, { pull_request, comment });
      }
      return review;
    };
  }

  return {
    repository,
    fork: repositoryOf(9, 'mallory/widgets'),
    rename: (name) => Object.assign(repository, repositoryOf(repository.id, name)),
    ...{ records, hooks, settings },
    listed: (record) => record.listedAt <= clock.now(),
    openIssue(author, fields = {}) {
      const issue = open(author, fields);
      send('issues', 'opened', author, { issue });
      return issue;
    },
    openPull(author, { base = 'main', ...fields } = {}) {
      const pull = open(author, {
        ...{ draft: false, merged: false, merged_at: null, merged_by: null, ...fields },
        ...{ head: branch(`topic-${lastId}`, `5ha${lastId}`), base: branch(base, 'ma1n') },
        issue_url: '',
        pull_request: { url: '', html_url: '', merged_at: null },
      });
      send('pull_request', 'opened', author, { pull_request: pull });
      return pull;
    },
    label(topic, name, actor = 'bob') {
      const label = { id: 1, url: '', name };
      change(
        topic,
        'labeled',
        actor,
        { labels: [...topic.labels.filter((each) => each.name !== name), label] },
        { label },
      );
    },
    assign: (topic, login, actor = 'bob') =>
      change(topic, 'assigned', actor, { assignees: [account(login)] }, { assignee: account(login) }),
    requestReview: (pull, login, actor = 'bob') =>
      change(pull, 'review_requested', actor, {}, { requested_reviewer: account(login) }),
    /** It leaves no entry among the issue's events. */
    push(pull) {
      const before = pull.head.sha;
      touch(pull, { head: branch(pull.head.ref, `5ha${++lastId}`) });
      send('pull_request', 'synchronize', pull.user.login, { pull_request: pull, before, after: pull.head.sha });
    },
    ready: (pull) => change(pull, 'ready_for_review', pull.user.login, { draft: false }),
    close: (topic, actor = 'bob') => change(topic, 'closed', actor, { state: 'closed', closed_at: now() }),
    reopen: (topic, actor = 'bob') => change(topic, 'reopened', actor, { state: 'open', closed_at: null }),
    merge(pull, actor = 'bob') {
      pull.pull_request.merged_at = now();
      const merged = { merged: true, merged_at: now(), merged_by: account(actor) };
      change(pull, 'closed', actor, { state: 'closed', closed_at: now(), ...merged });
    },
    comment(topic, author, body = 'Any news?') {
      const comment = add(records.comments, { ...by(author), body, issue_url: `/issues/${topic.number}`, topic });
      send('issue_comment', 'created', author, { issue: touch(topic), comment });
      return comment;
    },
    edit: (comment, body) =>
      send('issue_comment', 'edited', comment.user.login, { issue: comment.topic, comment: touch(comment, { body }) }),
    remove(comment) {
      records.comments.splice(records.comments.indexOf(comment), 1);
      send('issue_comment', 'deleted', comment.user.login, { issue: comment.topic, comment });
    },
    draftReview,
    /** GitHub wraps each reply in a review without a body. */
    reply: (pull, to, author) => draftReview(pull, author, ['Done.'], { body: '', in_reply_to_id: to.id })('COMMENTED'),
    startRun: (pull, actor = 'alice') =>
      add(records.attempts, {
        ...{
          ...checkOn(pull),
          name: 'CI',
          path: 'ci.yml',
          event: pull ? 'pull_request' : 'push',
          actor: account(actor),
        },
        ...{ run_number: lastId, run_attempt: 1, run_started_at: now() },
        head_repository: repository,
      }),
    rerun(run) {
      const again = {
        status: 'in_progress',
        conclusion: null,
        run_attempt: run.run_attempt + 1,
        run_started_at: now(),
      };
      records.attempts.push(touch({ ...run }, again));
      return records.attempts.at(-1);
    },
    startSuite: (pull) => add(records.suites, { ...checkOn(pull), before: null, after: null, app: app() }),
    finish(check, conclusion = 'failure') {
      const name = check.app ? 'check_suite' : 'workflow_run';
      send(name, 'completed', 'alice', { [name]: touch(check, { status: 'completed', conclusion }) });
      return check;
    },
  };

  function app() {
    const times = { created_at: now(), updated_at: now() };
    return { id: 1, slug: 'buildbot', name: 'Build Bot', html_url: '', owner: account('acme'), ...times };
  }
}

/** A webhook's body and headers, signed by GitHub's own library. */
export async function signedDelivery({ name, id = randomUUID(), body }, secret, { form = false } = {}) {
  const json = JSON.stringify(body);
  const text = form ? `payload=${encodeURIComponent(json)}` : json;
  const headers = {
    'content-type': form ? 'application/x-www-form-urlencoded' : 'application/json',
    'x-github-event': name,
    'x-github-delivery': id,
    'x-hub-signature-256': await sign(secret, text),
  };
  return { text, headers };
}
