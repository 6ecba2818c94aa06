// Which wakes must wait for a person.
import { distinct } from '../base/collections';
import { objectOf } from '../base/json';
import { oneLine } from '../base/text';
import { type ApprovalNeed, defaultApproval, invitedTypes } from '../graph/approval';
import type { AuthorType } from '../graph/event';
import type { Uid } from '../graph/revision';
import type { RouteSpec } from '../graph/specs';
import type { StoredEvent } from '../graph/turn';

export interface ApprovalRule {
  isAlways: boolean;
  invited: readonly AuthorType[];
  /** The sources that can tell the team from others, so that an `unknown` author of theirs is a stranger. */
  knowingSources: ReadonlySet<Uid>;
}

/** An event as its source gave it. Transforms have no say in who is a stranger. */
export type ArrivedEvent = Pick<StoredEvent, 'source' | 'event'>;

const MOST_NAMED = 10;
const LONGEST_NAME = 80;

/** Undefined if no wake of the route needs approval. */
export function approvalRuleOf(
  route: RouteSpec,
  isAgent: boolean | undefined,
  knowingSources: ReadonlySet<Uid>,
): ApprovalRule | undefined {
  const mode = route.wake?.approval ?? defaultApproval(isAgent);
  if (mode === 'never') return undefined;
  const isAlways = mode === 'always';
  return { isAlways, invited: isAlways ? [] : invitedTypes(route), knowingSources };
}

/** The name of the event's author, if that is a stranger whom the route has not asked for. */
export function strangerIn(
  { invited, knowingSources }: ApprovalRule,
  { source, event }: ArrivedEvent,
): string | undefined {
  const { author = 'unknown', author_type: type } = event.provenance;
  const name = (): string => oneLine(String(author), LONGEST_NAME);
  // Bots review and check every pull request, so by opening one a stranger could have an agent check out their code.
  if (type === 'bot' && knowingSources.has(source) && objectOf(event.payload).from_fork === true)
    return invited.includes('external') ? undefined : `${name()} on a fork`;
  const isStranger = type === 'external' || (type === 'unknown' && knowingSources.has(source));
  return isStranger && !invited.includes(type) ? name() : undefined;
}

/** One stranger's event makes the whole wake wait, since the actor reads all of it as one message. */
export function needOf({ isAlways }: ApprovalRule, events: readonly { stranger?: string }[]): ApprovalNeed | undefined {
  const strangers = distinct(events.flatMap(({ stranger }) => stranger ?? [])).slice(0, MOST_NAMED);
  return isAlways || strangers.length > 0 ? { strangers } : undefined;
}
