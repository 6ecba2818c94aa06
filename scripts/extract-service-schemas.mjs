// Cuts the published schemas of GitHub and Linear down to what their fakes serve. The whole ones are tens of megabytes.
//   node scripts/extract-service-schemas.mjs GITHUB LINEAR
// GITHUB is the unpacked `@octokit/openapi` package, and LINEAR is packages/sdk/src/schema.graphql of linear/linear.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSchema, parse, print, visit } from 'graphql';
import { root } from './lib/schemas.mjs';

const [github, linear] = process.argv.slice(2);
const words = (text) => new Set(text.trim().split(/\s+/));
const save = (name, text) => writeFileSync(join(root, 'test/fixtures/services', name), `${text}\n`);

const GITHUB_PATHS = words(`
  /pulls /pulls/comments /pulls/{pull_number} /pulls/{pull_number}/reviews
  /pulls/comments/{comment_id} /pulls/{pull_number}/comments /pulls/{pull_number}/reviews/{review_id} /issues/comments/{comment_id}
  /pulls/{pull_number}/reviews/{review_id}/comments /issues /issues/events /issues/comments /issues/{issue_number}
  /actions/runs /actions/runs/{run_id} /actions/runs/{run_id}/attempts/{attempt_number} /commits/{ref}/check-suites`);
const GITHUB_FIELDS = words(`
  id number title state body user login type author_association html_url url labels name assignees created_at updated_at
  closed_at merged_at merged merged_by draft head base ref sha pull_request submitted_at diff_hunk path issue_url
  pull_request_url event actor issue label assignee assigner total_count workflow_runs check_suites status conclusion
  head_branch head_sha head_repository full_name owner pull_requests run_number run_attempt run_started_at app slug
  before after repo repository line in_reply_to_id pull_request_review_id requested_reviewer requested_team review_requester`);

const api = JSON.parse(readFileSync(join(github, 'generated/api.github.com.json'), 'utf8'));
const resolve = (node) =>
  node.$ref
    ? node.$ref
        .split('/')
        .slice(1)
        .reduce((at, step) => at[step], api)
    : node;

function trim(reference) {
  const { type, nullable, enum: values, items, properties, required = [], oneOf } = resolve(reference);
  const kept = Object.entries(properties ?? {}).filter(([key]) => GITHUB_FIELDS.has(key));
  return {
    type: type && nullable ? [type, 'null'] : type,
    enum: values && [...new Set(nullable ? [...values, null] : values)],
    items: items && trim(items),
    oneOf: oneOf?.map(trim),
    ...(properties && {
      properties: Object.fromEntries(kept.map(([key, each]) => [key, trim(each)])),
      required: required.filter((key) => GITHUB_FIELDS.has(key)),
      additionalProperties: false,
    }),
  };
}

const endpoints = [...GITHUB_PATHS].map((path) => {
  const { parameters, responses } = api.paths[`/repos/{owner}/{repo}${path}`].get;
  const query = parameters.map(resolve).filter((each) => each.in === 'query');
  const properties = Object.fromEntries(query.map(({ name, schema }) => [name, trim(schema)]));
  const reply = trim(responses[200].content['application/json'].schema);
  return `${JSON.stringify(path)}: ${JSON.stringify({ query: { type: 'object', properties, additionalProperties: false }, reply })}`;
});
save('github.json', `{\n${endpoints.join(',\n')}\n}`);
save(
  'github.LICENSE',
  `github.json is an extract of @octokit/openapi ${api.info.version}.\n\n${readFileSync(join(github, 'LICENSE'), 'utf8').trim()}`,
);

const LINEAR_TYPES = words(`
  Query Issue IssueHistory Comment User ExternalUser ActorBot Team Project WorkflowState IssueLabel PageInfo
  IssueConnection IssueHistoryConnection CommentConnection UserConnection TeamConnection ProjectConnection
  WorkflowStateConnection IssueLabelConnection IssueFilter NullableIssueFilter CommentFilter UserFilter TeamFilter
  ProjectFilter NullableProjectFilter WorkflowStateFilter IssueLabelFilter IDComparator StringComparator DateComparator
  DateTime DateTimeOrDuration PaginationOrderBy AgentSessionEventWebhookPayload AgentSessionWebhookPayload
  AgentActivityWebhookPayload AppUserNotificationWebhookPayload NotificationWebhookPayload IssueSlaWebhookPayload
  IssueCommentMentionNotificationWebhookPayload IssueWebhookPayload IssueWithDescriptionChildWebhookPayload
  UserChildWebhookPayload TeamChildWebhookPayload CommentChildWebhookPayload ProjectChildWebhookPayload`);
const LINEAR_FIELDS = words(`
  viewer issue issues comments teams projects users workflowStates issueLabels nodes pageInfo hasNextPage endCursor id
  identifier title description url body name type key app guest priority createdAt updatedAt state assignee creator
  delegate team project labels history actor user botActor externalUser externalUserCreator fromState toState
  fromAssignee toAssignee fromDelegate toDelegate fromPriority toPriority addedLabels removedLabels eq in gte
  filter first after orderBy includeArchived includeDisabled action agentSession agentActivity promptContext
  notification issueData comment externalUserActorId`);

const source = readFileSync(linear, 'utf8');
const isKnown = (type) =>
  type.type
    ? isKnown(type.type)
    : LINEAR_TYPES.has(type.name.value) || /^(ID|String|Int|Float|Boolean)$/.test(type.name.value);
const keepField = (node) => (LINEAR_FIELDS.has(node.name.value) && isKnown(node.type) ? undefined : null);
const whole = parse(source);
const definitions = whole.definitions.filter(({ name }) => LINEAR_TYPES.has(name?.value));
const trimmed = print(
  visit(
    { ...whole, definitions },
    {
      FieldDefinition: keepField,
      InputValueDefinition: keepField,
      StringValue: (_node, key) => (key === 'description' ? null : undefined),
      NamedType: (node) => (isKnown(node) ? undefined : null),
    },
  ),
);
buildSchema(trimmed);
const notice = /^(#.*\n)*/
  .exec(source)[0]
  .replace(/^# Unchanged.*/m, '# Cut down by scripts/extract-service-schemas.mjs.');
save('linear.graphql', `${notice}\n${trimmed}`);
