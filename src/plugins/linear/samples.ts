import type { Emission } from '../../graph/event';
import { commentCreated, issueChanged, issueCreated } from './normaliser';
import { eventOfNotice } from './notices';
import { FIELDS } from './resources';

const named = (name: string) => ({ id: name.toLowerCase(), name });
const time = '2030-01-07T09:00:00.000Z';
const by = { user: named('Alice') };
const before = { state: named('Todo'), assignee: null, priority: 3, labels: [], delegate: null };
const after = {
  state: named('In Progress'),
  assignee: named('Bob'),
  priority: 1,
  labels: [named('Bug')],
  delegate: named('Agent'),
};
const issue = {
  ...before,
  id: '5b0f1c1e-6f0a-4d5e-9a51-0c8f3d7e2b44',
  identifier: 'ENG-123',
  title: 'Uploads fail on slow links',
  description: 'They time out after a minute.',
  url: 'https://linear.app/acme/issue/ENG-123',
  creator: by.user,
  createdAt: time,
  updatedAt: time,
};

/** Made by the real normaliser, so they cannot drift from it. */
export function samples(): Emission[] {
  const { id, identifier, title, description, url } = issue;
  const session = {
    type: 'AgentSessionEvent',
    action: 'created',
    agentSession: {
      id: 'c1a7d0f4-52be-4f0e-8a3d-97b6e5c2d418',
      creator: by.user,
      issue: { id, identifier, title, description, url },
    },
    promptContext: '<issue identifier="ENG-123"><title>Uploads fail on slow links</title></issue>',
  };
  return [
    issueCreated(issue, by),
    ...FIELDS.map((field) => issueChanged(issue, field, { before, after, by, time })),
    commentCreated(issue, { id: '0d7c5a52-3b1e-4c57-8f0b-6a9e1f4d2c13', body: 'It happens on every try.' }, by),
    eventOfNotice('agentsessionevent.created', session, []),
  ];
}
