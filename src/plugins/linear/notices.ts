// Webhooks that tell an app of something, rather than report a change to a record. They have no `data` and no `actor`.
import type { Emission } from '../../graph/event';
import { raw } from './normaliser';
import type { IssueRef, Named, Person, Placed } from './resources';

type Subject = IssueRef & Placed;

export interface Notice {
  agentSession?: { issue?: Subject | null; creator?: Named | null };
  agentActivity?: { user?: Named | null } | null;
  notification?: { issue?: Subject | null; actor?: Named | null; externalUserActorId?: string | null };
  issueData?: Subject;
}

export function subjectOf({ agentSession, notification, issueData }: Notice): Subject | undefined {
  return agentSession?.issue ?? notification?.issue ?? issueData;
}

/** A later prompt in an agent's session may come from someone other than the person who began it. */
export function senderOf({ agentSession, agentActivity, notification }: Notice): Named | undefined {
  return (agentActivity ? agentActivity.user : (agentSession?.creator ?? notification?.actor)) ?? undefined;
}

/** `named` has the sender as the API knows them, which tells a guest or an app from a member. */
export function eventOfNotice(kind: string, body: Notice, named: Person[]): Emission {
  const sender = senderOf(body);
  const by = body.notification?.externalUserActorId
    ? { outsider: { name: 'unknown' } }
    : { user: named.find(({ id }) => id === sender?.id) ?? sender };
  const issue = subjectOf(body);
  if (!issue) return raw(kind, body, by);
  const { provenance, payload } = raw(kind, { ...body, issue_id: issue.identifier, issue_title: issue.title }, by);
  return { provenance: { ...provenance, issue_id: issue.identifier, url: issue.url }, payload };
}
