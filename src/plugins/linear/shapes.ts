// The fields that `normaliser.ts` gives each kind. Reach takes a field that is not listed here to be absent.
import {
  ANY_MAP,
  AUTHOR_TYPE,
  type EventShape,
  type Fields,
  INTEGER,
  listOf,
  mapOf,
  nullable,
  oneOf,
  requestsOf,
  TEXT,
} from '../../sdk/meaning/shape';

const AUTHOR = { platform: oneOf('linear'), author: TEXT, author_type: AUTHOR_TYPE };
const NAME = nullable(TEXT);
const NAMES = listOf(TEXT);

const PARTS: Record<string, { provenance?: Fields; payload: Fields }> = {
  'issue.created': {
    provenance: { state: NAME },
    payload: { action: oneOf('issue_created'), issue_description: TEXT, state: NAME },
  },
  'comment.created': {
    provenance: { issue_assignee: NAME, issue_creator: NAME },
    payload: { action: oneOf('comment_created'), comment_id: TEXT, comment_body: nullable(TEXT) },
  },
  'issue.state_changed': {
    provenance: { state: NAME },
    payload: { action: oneOf('state_changed'), previous_state: TEXT, new_state: TEXT },
  },
  'issue.assignee_changed': {
    payload: { action: oneOf('assignee_changed'), previous_assignee: NAME, new_assignee: NAME },
  },
  'issue.priority_changed': {
    payload: {
      action: oneOf('priority_changed'),
      previous_priority: nullable(INTEGER),
      new_priority: nullable(INTEGER),
    },
  },
  'issue.labels_changed': {
    payload: {
      action: oneOf('labels_changed'),
      previous_labels: NAMES,
      new_labels: NAMES,
      added_labels: NAMES,
      removed_labels: NAMES,
    },
  },
  'issue.delegate_changed': {
    payload: { action: oneOf('delegate_changed'), old_delegate_id: NAME, new_delegate: NAME, new_delegate_id: NAME },
  },
};

const NOTICES = ['agentsessionevent.*', 'appusernotification.*', 'issuesla.*'];

export function shapesOf(selection: unknown, push: 'signed' | 'unsigned' | undefined, notices: unknown): EventShape[] {
  const shapes = Object.entries(PARTS).map(([kind, { provenance, payload }]): EventShape => {
    return {
      kinds: [kind],
      provenance: { ...AUTHOR, issue_id: nullable(TEXT), url: nullable(TEXT), ...provenance },
      payload: mapOf({ ...payload, issue_id: nullable(TEXT), issue_title: nullable(TEXT) }),
      selection,
    };
  });
  const others: EventShape = {
    kinds: ['*.*'],
    exceptKinds: [...Object.keys(PARTS), ...(notices ? [] : NOTICES)],
    provenance: { ...AUTHOR, issue_id: nullable(TEXT), url: nullable(TEXT) },
    payload: ANY_MAP,
    selection,
    arrivals: requestsOf(push),
  };
  return [...shapes, others];
}
