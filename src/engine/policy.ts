// When a route's waiting events become a wake. Pure: the times come from the group.
import { Cron } from 'croner';
import { digest } from '../base/digest';
import type { Path } from '../base/dot-path';
import { LIMITS } from '../base/limits';
import { parseTemplate, renderTemplate, type Template } from '../base/template';
import { oneLine } from '../base/text';
import { parseDuration, parseRate, type Rate } from '../base/units';
import { DEFAULTS } from '../graph/defaults';
import type { OrgEvent } from '../graph/event';
import type { RouteSpec } from '../graph/specs';
import type { Group } from '../graph/turn';
import type { ApprovalRule } from './approval';
import { placeholdersIn } from './config-values';

export interface WakePolicy {
  mode: 'each' | 'batch' | 'digest' | 'inbox';
  key?: Template;
  cooldownMs: number;
  waitMs: number;
  maxWaitMs: number;
  /** How long an event may lie in an inbox. */
  ttlMs: number;
  maxEvents: number;
  maxBytes: number;
  /** The fields that `then.config` is filled in from. Events that differ in one never share a wake. */
  placeholders: readonly Path[];
  budget?: Rate;
  approval?: ApprovalRule;
  /** The first scheduled time after the given one. */
  nextRun?: (after: number) => number | undefined;
}

/** What the policy needs to know of the route's actor. */
export interface ActorTraits {
  agent?: boolean;
  maxWakeBytes?: number;
  perEventKeys?: string[];
}

const PLAIN: WakePolicy = {
  mode: 'each',
  cooldownMs: 0,
  waitMs: 0,
  maxWaitMs: 0,
  ttlMs: 0,
  maxEvents: 1,
  maxBytes: LIMITS.wakeBytes,
  placeholders: [],
};

export function policyOf({ wake, then }: RouteSpec, actor: ActorTraits, approval?: ApprovalRule): WakePolicy {
  const inboxKey = then.config?.inbox === true ? then.config.session_key : undefined;
  if (!wake && !inboxKey && !actor.agent) return PLAIN;
  const settings = { ...DEFAULTS.wake, ...wake };
  const mode = inboxKey ? 'inbox' : (settings.mode ?? 'each');
  const key = inboxKey ? String(inboxKey) : settings.key;
  const budget = settings.budget ?? (actor.agent ? DEFAULTS.agent.budget : 'none');
  const waitMs = parseDuration(settings.wait);
  return {
    mode,
    key: key === undefined ? undefined : parseTemplate(key),
    cooldownMs: mode === 'batch' ? parseDuration(settings.cooldown) : 0,
    waitMs,
    // The default must not cut short a `wait` that is longer than it.
    maxWaitMs: Math.max(parseDuration(settings.max_wait), wake?.max_wait === undefined ? waitMs : 0),
    ttlMs: parseDuration(String(then.config?.inbox_ttl ?? DEFAULTS.inbox_ttl)),
    maxEvents: mode === 'each' ? 1 : settings.max_events,
    maxBytes: actor.maxWakeBytes ?? LIMITS.wakeBytes,
    placeholders: mode === 'each' ? [] : placeholdersIn(then.config, actor.perEventKeys),
    budget: budget === 'none' ? undefined : parseRate(budget),
    approval,
    nextRun: settings.schedule === undefined ? undefined : scheduleOf(settings.schedule, settings.timezone),
  };
}

/** Nothing makes its events wait or keeps them in order. */
export function isImmediate({ mode, key, budget }: WakePolicy): boolean {
  return mode === 'each' && !key && !budget;
}

const LONGEST_KEY = 200;

export function keyOf({ key }: WakePolicy, event: OrgEvent): string {
  const text = key ? renderTemplate(key, event) : '';
  const shown = oneLine(text, LONGEST_KEY);
  return shown === text ? text : `${shown}#${digest(JSON.stringify(text)).slice(0, 16)}`;
}

/** The mode that holds for one group: an event with no inbox key has no inbox, and is delivered directly. */
export function modeOf({ mode }: WakePolicy, { key }: Pick<Group, 'key'>): WakePolicy['mode'] {
  return mode === 'inbox' && key === '' ? 'each' : mode;
}

/** When the group next needs attention, leaving the budget aside. Undefined: not until something changes. */
export function dueAt(policy: WakePolicy, group: Group & { lastPausedAt?: number }): number | undefined {
  const { firstAt, lastAt, wokeAt, runAt } = group;
  const cooledAt = wokeAt === undefined ? 0 : wokeAt + policy.cooldownMs;
  // An empty group is kept while it cools down, and is due for deletion after that.
  if (group.waiting === 0) return policy.cooldownMs > 0 && wokeAt !== undefined ? cooledAt : undefined;
  const mode = modeOf(policy, group);
  // These are due at 0 and not at their arrival, so that a clock that has been set back cannot make them wait.
  if (mode === 'each') return 0;
  if (mode === 'inbox')
    return wokeAt === undefined ? 0 : Math.max(firstAt, group.lastPausedAt ?? firstAt) + policy.ttlMs;
  if (runAt !== undefined && firstAt <= runAt) return 0;
  if (mode === 'digest') return policy.nextRun?.(firstAt);
  const quietAt = policy.waitMs > 0 ? Math.min(lastAt + policy.waitMs, firstAt + policy.maxWaitMs) : 0;
  return Math.max(cooledAt, quietAt);
}

function scheduleOf(pattern: string, timezone: string): (after: number) => number | undefined {
  let cron: Cron | undefined;
  // Every event of one period asks the same question, and a time zone makes the answer slow.
  let known = { from: 0, next: 0 };
  return (after) => {
    if (after >= known.from && after < known.next) return known.next;
    cron ??= new Cron(pattern, { timezone });
    const next = cron.nextRun(new Date(after))?.getTime();
    if (next !== undefined) known = { from: after, next };
    return next;
  };
}
