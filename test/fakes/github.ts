// GitHub's REST API for one repository. Every request and reply is held to the published schema.
import { hash } from 'node:crypto';
import Ajv from 'ajv';
import { expect, onTestFinished } from 'vitest';
import { systemClock } from '../../src/base/clock';
import published from '../fixtures/services/github.json';
import { startServer } from '../support/http';
import { createRepository } from './github-repository';

const queries = new Ajv({ strict: false, coerceTypes: true });
// What the schema lacks is taken out, so each endpoint serves only the fields that the real one has.
const replies = new Ajv({ strict: false, removeAdditional: true });
const ENDPOINTS = Object.entries(published).map(([template, { query, reply }]) => ({
  template,
  pattern: new RegExp(`^${template.replace('{ref}', '(\\w+)').replace(/\{\w+\}/g, '(\\d+)')}$`),
  checkQuery: queries.compile(query),
  checkReply: replies.compile(reply),
}));

export async function startGithub({ clock = systemClock, repo = 'acme/widgets', root = '', token = 'ghp_fake' } = {}) {
  const world = createRepository(clock, repo);
  const violations = new Set();
  const server = await startServer(async (request) => {
    const answer = (await github.intercept?.(request)) ?? respond(request);
    const quota = { 'x-ratelimit-remaining': github.remaining, 'x-ratelimit-reset': Math.ceil(github.resetAt / 1000) };
    return { ...answer, headers: { date: new Date(clock.now()).toUTCString(), ...quota, ...answer.headers } };
  });
  const github = {
    ...world,
    url: server.url + root,
    requests: server.requests,
    token,
    largestPage: 100,
    remaining: 5000,
    resetAt: 0,
    /** Matches the paths that the token may not read. */
    forbidden: undefined,
    /** Runs before each request, and may answer it. */
    intercept: undefined,
  };
  onTestFinished(() => expect([...violations]).toEqual([]));

  function respond({ url, headers }) {
    const refuse = (status, message, more = {}) => ({ status, body: { message }, headers: more });
    const address = new URL(url, server.url);
    const path = address.pathname.slice(root.length);
    if (!headers['user-agent']) return refuse(403, 'Request forbidden by administrative rules.');
    if (headers.authorization !== `Bearer ${github.token}`) return refuse(401, 'Bad credentials');
    if (path === '/rate_limit') return { body: {} };
    if (github.remaining === 0 && clock.now() >= github.resetAt) github.remaining = 5000;
    if (github.remaining === 0) return refuse(403, 'API rate limit exceeded for user ID 1.');
    if (path === '/user') return { body: { login: 'alice' }, headers: { 'x-oauth-scopes': 'repo, read:org' } };
    const { id, full_name } = world.repository;
    const [, home, suffix] = /^(\/repos\/[^/]+\/[^/]+|\/repositories\/\d+)(.*)/.exec(path) ?? [];
    if (home === `/repos/${repo}` && repo !== full_name) {
      github.remaining--;
      return refuse(301, 'Moved Permanently', {
        location: `${server.url}${root}/repositories/${id}${suffix}${address.search}`,
      });
    }
    if (home !== `/repos/${full_name}` && home !== `/repositories/${id}`) return refuse(404, 'Not Found');
    if (suffix === '') return { body: world.repository };
    const isFineGrained = github.token.startsWith('github_pat_');
    if (github.forbidden?.test(path) || (isFineGrained && suffix.endsWith('/check-suites'))) {
      github.remaining--;
      return refuse(403, `Resource not accessible by ${isFineGrained ? 'personal access token' : 'integration'}`, {
        'x-accepted-github-permissions': suffix.startsWith('/actions') ? 'actions=read' : 'checks=read',
      });
    }

    const { template, pattern, checkQuery, checkReply } = ENDPOINTS.find((each) => each.pattern.test(suffix));
    const query = Object.fromEntries(address.searchParams);
    if (!checkQuery(query)) violations.add(`${url}: ${queries.errorsText(checkQuery.errors)}`);
    let body = find(world, template, pattern.exec(suffix).slice(1), query);
    if (body === undefined) return refuse(404, 'Not Found');
    const links = {};
    if (Array.isArray(body)) {
      const [size, page, total_count] = [
        Math.min(query.per_page ?? 30, github.largestPage),
        query.page ?? 1,
        body.length,
      ];
      address.searchParams.set('page', page + 1);
      if (page * size < body.length) links.link = `<${address}>; rel="next"`;
      body = body.slice((page - 1) * size, page * size);
      if (template.endsWith('runs')) body = { total_count, workflow_runs: body };
      if (template.endsWith('suites')) body = { total_count, check_suites: body };
    }
    // Each place gets its own copy of a record, since the schema takes different fields out of each.
    body = JSON.parse(JSON.stringify(body));
    if (!checkReply(body)) violations.add(`${template}: ${replies.errorsText(checkReply.errors)}`);
    const etag = `W/"${hash('sha1', JSON.stringify(body))}"`;
    if (headers['if-none-match'] === etag) return { status: 304 };
    github.remaining--;
    return { body, headers: { etag, ...links } };
  }
  return github;
}

function find({ records, listed }, template, [first, second], query) {
  const { topics, reviews, reviewComments, comments, entries, attempts, suites } = records;
  const one = (list, key, value) => list.findLast((each) => String(each[key]) === value);
  const sorted = (list) => {
    const {
      sort = 'created',
      direction = sort === 'created' ? 'desc' : 'asc',
      since = '',
      state = 'open',
      head,
      status,
    } = query;
    const matching = list
      .filter((each) => listed(each) && each.updated_at > since && !each.pending)
      .filter((each) => !each.number || state === 'all' || each.state === state)
      .filter((each) => !head || each.head.label === head)
      .filter((each) => !status || each.status === status)
      .sort((a, b) => a[`${sort}_at`].localeCompare(b[`${sort}_at`]));
    return direction === 'desc' ? matching.reverse() : matching;
  };
  const pulls = topics.filter((each) => each.pull_request);
  return {
    '/pulls': () => sorted(pulls),
    '/pulls/comments': () => sorted(reviewComments),
    '/pulls/comments/{comment_id}': () => one(reviewComments, 'id', first),
    '/pulls/{pull_number}/comments': () => reviewComments.filter((each) => `${each.pull}` === first && !each.pending),
    '/pulls/{pull_number}/reviews/{review_id}': () => one(reviews, 'id', second),
    '/issues/comments/{comment_id}': () => one(comments, 'id', first),
    '/pulls/{pull_number}': () => one(pulls, 'number', first),
    '/pulls/{pull_number}/reviews': () => reviews.filter((each) => `${each.pull}` === first && listed(each)),
    '/pulls/{pull_number}/reviews/{review_id}/comments': () =>
      reviewComments.filter((each) => `${each.pull_request_review_id}` === second).map(({ line, ...rest }) => rest),
    '/issues': () => sorted(topics),
    '/issues/events': () => entries.filter(listed).reverse(),
    '/issues/comments': () => sorted(comments),
    '/issues/{issue_number}': () => one(topics, 'number', first),
    '/actions/runs': () => sorted([...new Map(attempts.map((each) => [each.id, each])).values()]),
    '/actions/runs/{run_id}': () => one(attempts, 'id', first),
    '/actions/runs/{run_id}/attempts/{attempt_number}': () =>
      attempts.find((each) => `${each.id}` === first && `${each.run_attempt}` === second),
    '/commits/{ref}/check-suites': () => suites.filter((each) => each.head_sha === (first === 'HEAD' ? 'ma1n' : first)),
  }[template]();
}
