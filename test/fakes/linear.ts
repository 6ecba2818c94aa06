// A Linear workspace. Queries are validated and run by `graphql` on the published schema.
import { createHmac, randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { buildSchema, getNamedType, graphql, isLeafType, isNonNullType, isUnionType } from 'graphql';
import { systemClock } from '../../src/base/clock';
import { startServer } from '../support/http';

const schema = buildSchema(readFileSync(new URL('../fixtures/services/linear.graphql', import.meta.url), 'utf8'));
const UNRECORDED_MS = 3 * 60_000;
const GROUPING_MS = 60_000;
const capital = (word) => word[0].toUpperCase() + word.slice(1);

function matches(value, filter = {}) {
  return Object.entries(filter).every(([key, wanted]) => {
    if (key === 'eq') return value === wanted;
    if (key === 'in') return wanted.includes(value);
    if (key === 'gte') return value >= wanted;
    return value?.[key] != null && matches(value[key], wanted);
  });
}

/** Throws unless a webhook's body has every field that the schema's type requires, and no other. */
function holdTo(type, value) {
  if (value == null && isNonNullType(type)) throw new Error(`A ${type} is missing`);
  const named = getNamedType(type);
  if (value == null || isLeafType(named)) return;
  const fields = (isUnionType(named) ? named.getTypes()[0] : named).getFields();
  for (const key of new Set([...Object.keys(fields), ...Object.keys(value)])) {
    if (!fields[key]) throw new Error(`${named} has no ${key}`);
    holdTo(fields[key].type, value[key]);
  }
}

export async function startLinear({ clock = systemClock } = {}) {
  const now = () => new Date(clock.now()).toISOString();
  const [issues, comments, hooks] = [[], [], []];
  const lists = { state: [], user: [], label: [], project: [], team: [] };
  /** The one record of its kind with this name. */
  const the = (kind, name) => {
    if (name === null) return null;
    const made = { id: `${kind}-${name}`, name, key: name, app: name.endsWith('Bot'), guest: name === 'Guest' };
    if (!lists[kind].some((each) => each.name === name)) lists[kind].push(made);
    return made;
  };
  the('team', 'ENG');

  const connection =
    (list) =>
    ({ filter, first = 50, after, orderBy = 'createdAt' }) => {
      const place = (node) => `${node[orderBy]} ${node.id}`;
      const isLater = (a, b) => (linear.newestFirst ? a < b : a > b);
      const rest = list
        .filter((node) => matches(node, filter) && (!after || isLater(place(node), after)))
        .sort((a, b) => (isLater(place(a), place(b)) ? 1 : -1));
      const nodes = rest.slice(0, Math.min(first, linear.largestPage));
      return { nodes, pageInfo: { hasNextPage: rest.length > nodes.length, endCursor: nodes.map(place).at(-1) } };
    };
  const rootValue = {
    viewer: the('user', 'Alice'),
    ...{ issues: connection(issues), comments: connection(comments), teams: connection(lists.team) },
    ...{ projects: connection(lists.project), users: connection(lists.user) },
    ...{ workflowStates: connection(lists.state), issueLabels: connection(lists.label) },
    issue({ id }) {
      const issue = issues.find((each) => each.id === id);
      if (!issue) throw new Error('Entity not found: Issue');
      return { ...issue, labels: { nodes: issue.labels }, history: connection(issue.history) };
    },
  };
  const failure = (status, code, message, headers = {}) => ({
    status,
    headers,
    body: { errors: [{ message, extensions: { code } }] },
  });

  async function respond({ url, headers, json }) {
    if (url !== '/graphql') return { status: 404 };
    if (headers.authorization !== linear.authorization)
      return failure(400, 'AUTHENTICATION_ERROR', 'Authentication required');
    if (clock.now() < linear.limitedUntil) {
      const quota = { 'x-ratelimit-requests-remaining': 0, 'x-ratelimit-requests-reset': linear.limitedUntil };
      return failure(400, 'RATELIMITED', 'Rate limit exceeded', quota);
    }
    const body = await graphql({ schema, rootValue, source: json.query, variableValues: json.variables });
    return { status: 'data' in body ? 200 : 400, body };
  }
  const server = await startServer(async (request) => {
    const answer = (await linear.intercept?.(request)) ?? (await respond(request));
    return { ...answer, headers: { date: new Date(clock.now()).toUTCString(), ...answer.headers } };
  });

  const child = (record) => record && { id: record.id, name: record.name };
  const idsOf = (fields) =>
    Object.fromEntries(
      Object.entries(fields).map(([field, value]) => {
        if (field === 'labels') return ['labelIds', value.map(({ id }) => id)];
        return field === 'priority' ? [field, value] : [`${field}Id`, value?.id ?? null];
      }),
    );
  const send = (type, action, actor, data, more = {}) => {
    const body = {
      type,
      action,
      actor: { ...child(actor), type: 'user' },
      data,
      url: data.url,
      createdAt: now(),
      ...more,
    };
    hooks.push({ id: randomUUID(), body: structuredClone(body) });
  };
  const stamped = () => ({ id: randomUUID(), createdAt: now(), updatedAt: now() });
  const userIn = (name) => ({ ...child(the('user', name)), url: '' });
  const briefOf = ({ id, identifier, title, url, team }) => ({
    id,
    identifier,
    title,
    url,
    team: { ...child(team), key: team.key },
  });
  const notify = (schemaType, fields) => {
    const body = { ...fields, createdAt: now() };
    holdTo(schema.getType(schemaType), body);
    hooks.push({ id: randomUUID(), body });
  };
  function dataOf({ history, state, assignee, creator, delegate, priority, labels, ...rest }) {
    const children = {
      state: child(state),
      assignee: child(assignee),
      creator: child(creator),
      delegate: child(delegate),
    };
    return {
      ...rest,
      ...idsOf({ state, assignee, delegate, priority, labels }),
      ...children,
      labels: labels.map(child),
    };
  }

  const linear = {
    ...{ url: server.url, requests: server.requests, issues, hooks },
    ...{ authorization: 'lin_api_fake', largestPage: 250, newestFirst: true, limitedUntil: 0 },
    /** Runs before each request, and may answer it. */
    intercept: undefined,
    create(author, { team = 'ENG', project = null } = {}) {
      const identifier = `${team}-${issues.length + 1}`;
      const issue = {
        ...{
          id: randomUUID(),
          identifier,
          title: 'Uploads fail',
          description: null,
          url: `https://linear.test/${identifier}`,
        },
        ...{ state: the('state', 'Todo'), assignee: null, delegate: null, priority: 0, labels: [], history: [] },
        ...{ creator: the('user', author), team: the('team', team), project: the('project', project) },
        ...{ createdAt: now(), updatedAt: now() },
      };
      issues.push(issue);
      send('Issue', 'create', issue.creator, dataOf(issue));
      return issue;
    },
    /** `changes` gives names for state, assignee, delegate and labels, and a number for priority. */
    update(issue, author, changes) {
      const actor = the('user', author);
      const last = issue.history.at(-1);
      const grouped = last?.actor.id === actor.id && clock.now() - Date.parse(last.createdAt) < GROUPING_MS;
      const entry = grouped ? last : { id: randomUUID(), actor, createdAt: now(), was: {} };
      const before = {};
      for (const [field, name] of Object.entries(changes)) {
        before[field] = issue[field];
        if (field === 'labels') issue.labels = name.map((each) => the('label', each));
        else issue[field] = field === 'priority' ? name : the(field === 'state' ? 'state' : 'user', name);
        entry.was = { [field]: before[field], ...entry.was };
        Object.assign(entry, { [`from${capital(field)}`]: entry.was[field], [`to${capital(field)}`]: issue[field] });
      }
      const lacking = (labels = [], others = []) => labels.filter(({ id }) => !others.some((each) => each.id === id));
      entry.addedLabels = lacking(entry.toLabels, entry.fromLabels);
      entry.removedLabels = lacking(entry.fromLabels, entry.toLabels);
      entry.updatedAt = issue.updatedAt = now();
      if (!grouped && clock.now() - Date.parse(issue.createdAt) >= UNRECORDED_MS) issue.history.push(entry);
      send('Issue', 'update', actor, dataOf(issue), { updatedFrom: idsOf(before) });
    },
    /** With a `prompter`, it is a later message in a session that `author` began. */
    askAgent: (issue, author, prompter) =>
      notify('AgentSessionEventWebhookPayload', {
        type: 'AgentSessionEvent',
        action: prompter ? 'prompted' : 'created',
        agentSession: { ...stamped(), type: 'commentThread', creator: userIn(author), issue: briefOf(issue) },
        agentActivity: prompter && { ...stamped(), user: userIn(prompter) },
        promptContext: issue.title,
      }),
    mentionApp: (issue, author) =>
      notify('AppUserNotificationWebhookPayload', {
        type: 'AppUserNotification',
        action: 'issueCommentMention',
        notification: {
          ...stamped(),
          actor: userIn(author),
          issue: briefOf(issue),
          comment: { id: '1', body: '@app' },
        },
      }),
    breachSla: (issue) =>
      notify('IssueSlaWebhookPayload', {
        type: 'IssueSLA',
        action: 'breached',
        issueData: { ...stamped(), ...briefOf(issue), priority: issue.priority },
      }),
    comment(issue, author, body = 'Any news?') {
      const [id, user] = [randomUUID(), the('user', author)];
      const own = { id, body, createdAt: now(), updatedAt: now() };
      const url = `${issue.url}#comment-${id}`;
      comments.push({ ...own, url, user, issue });
      const parent = {
        id: issue.id,
        identifier: issue.identifier,
        title: issue.title,
        url: issue.url,
        team: issue.team,
      };
      send('Comment', 'create', user, { ...own, user: child(user), issueId: issue.id, issue: parent }, { url });
    },
  };
  return linear;
}

/** A webhook's body and headers, stamped with the time at which it is sent. */
export function signedDelivery({ id = randomUUID(), body }, secret, sentAt = Date.now()) {
  const text = JSON.stringify({ ...body, organizationId: 'acme', webhookId: 'hook-1', webhookTimestamp: sentAt });
  const signature = createHmac('sha256', secret).update(text).digest('hex');
  return {
    text,
    headers: { 'content-type': 'application/json', 'linear-delivery': id, 'linear-signature': signature },
  };
}
