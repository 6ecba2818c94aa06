// Lists are ordered by creation, which never changes, so that an update cannot move an item between pages.

const PAGE = 'pageInfo { hasNextPage endCursor }';
const NAMED = '{ id name }';
const PERSON = '{ id name app guest }';
const ISSUE_REF = `id identifier title url assignee ${PERSON} creator ${PERSON}`;

/** A filter on a team or project that does not exist would just match nothing, for ever. */
export const SCOPE = `query Scope($team: TeamFilter, $project: ProjectFilter, $hasProject: Boolean!) {
  viewer { name }
  teams(filter: $team, first: 1) { nodes { id } }
  projects(filter: $project, first: 1, includeArchived: true) @include(if: $hasProject) { nodes { id } }
}`;

export const CHANGED_ISSUES = `query ChangedIssues($filter: IssueFilter, $after: String) {
  issues(filter: $filter, orderBy: createdAt, includeArchived: true, first: 100, after: $after) {
    nodes { id updatedAt } ${PAGE}
  }
}`;

export const NEW_COMMENTS = `query NewComments($filter: CommentFilter, $after: String) {
  comments(filter: $filter, orderBy: createdAt, includeArchived: true, first: 50, after: $after) {
    nodes {
      id body url createdAt
      user ${PERSON} bot: botActor { name type } outsider: externalUser { name }
      issue { ${ISSUE_REF} }
    }
    ${PAGE}
  }
}`;

export const ISSUE = `query Issue($id: String!, $after: String) {
  issue(id: $id) {
    ${ISSUE_REF} description priority createdAt updatedAt
    state ${NAMED} delegate ${NAMED} project { name } labels(first: 100) { nodes ${NAMED} }
    botActor { name type } externalUserCreator { name }
    history(first: 50, after: $after, orderBy: createdAt) {
      nodes {
        createdAt updatedAt fromPriority toPriority
        user: actor ${PERSON} bot: botActor { name type }
        fromState ${NAMED} toState ${NAMED} fromAssignee ${NAMED} toAssignee ${NAMED}
        fromDelegate ${NAMED} toDelegate ${NAMED} addedLabels ${NAMED} removedLabels ${NAMED}
      }
      ${PAGE}
    }
  }
}`;

export const NAMES = `query Names($ids: [ID!]) {
  workflowStates(filter: { id: { in: $ids } }, first: 1, includeArchived: true) { nodes ${NAMED} }
  users(filter: { id: { in: $ids } }, first: 3, includeDisabled: true) { nodes ${PERSON} }
  issueLabels(filter: { id: { in: $ids } }, first: 100, includeArchived: true) { nodes ${NAMED} }
}`;
