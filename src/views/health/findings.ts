// The words for each health finding. Every command that shows one takes them from here.
import { counted, oneLine } from '../../base/text';
import { describeDuration } from '../../base/units';
import type { FailureCause, RunFailure } from '../../graph/reason';
import type { HealthFinding } from '../../health/finding';
import { removedRouteAdvice } from '../queue/advice';
import { describeReason } from '../reasons';
import { dollars } from '../runs/figures';

export interface FindingWords {
  /** Holds nothing from an event or a reply, so that it can go into a bug report. */
  summary: string;
  /** What an event, a reply or an error said. */
  quoted?: string;
  fix: string;
}

const REFUSAL_FIXES: Record<number, string> = {
  401: 'Give the sender the same secret as the source\'s. If you change the one in .env, run "orgloop env reload".',
  403: 'Give the source a secret and sign the requests, or send them with no Origin header.',
  405: 'Have the sender use POST.',
  413: 'Have the sender send less at once.',
  415: 'Have the sender use UTF-8, and gzip or no compression.',
  500: "See the daemon's log.",
  503: 'The sender must send it again. If the daemon is failing, mend that first.',
};

const ACTOR_FIXES: Record<FailureCause | 'other', string> = {
  credentials:
    'Its credentials are refused. Put new ones in .env and run "orgloop env reload"; its wakes are then tried at once.',
  billing: "Its model's account has no credit left. Add some; its wakes are tried until then.",
  model_down: "Its model is overloaded or out of reach. Check the provider's status; its wakes are tried until then.",
  rate_limit: 'It is being sent too much. Lower its concurrency, or set then.delivery.max_rate on its routes.',
  bad_request: "It refuses what it is sent. Correct its config or the route's, and apply.",
  timeout: 'If it is slow rather than stuck, raise its timeout and apply. Each attempt may have reached it.',
  other: 'Bring it back, or correct it and apply; its queued wakes are then tried at once.',
};

const RUN_FIXES: Record<RunFailure['code'], string> = {
  run_failed: 'Mend the program.',
  timeout: 'If the work takes longer, raise its timeout.',
  max_turns: 'If the work takes more turns, raise --max-turns in its args.',
  max_budget: 'If the work costs more, raise what it may spend.',
  permission_denied: 'If it is meant to make changes, raise its access.',
};

const AFTER_FAILED_STEP = { pass: 'went on unchecked', drop: 'was dropped', hold: 'was held', defer: 'was deferred' };

export function wordsOf(finding: HealthFinding, now: number): FindingWords {
  const ago = (at: number): string => `${describeDuration(now - at)} ago`;
  switch (finding.code) {
    case 'node_idle':
      return { summary: 'It does no work', quoted: finding.problem, fix: "See that node's log." };
    case 'store_fails':
      return {
        summary: 'Events are being refused, since the store fails',
        quoted: finding.error,
        fix: 'Free disk space, or bring the database back.',
      };
    case 'daemon_fault':
      return {
        summary: `${finding.what}, for ${describeDuration(now - finding.since)} now`,
        quoted: finding.error,
        fix: finding.dropped
          ? 'The entries that were refused are dropped, and later ones are still sent. Check the server that it names.'
          : 'Check the disk, database or server that it names; it keeps trying. If that is well, restart it and report this.',
      };
    case 'refresh_fails':
      return {
        summary: `${finding.variable} keeps its old value, since refreshing it has failed for ${describeDuration(now - finding.since)}`,
        quoted: finding.error,
        fix: 'Mend its file or command; the daemon keeps trying. Until then an apply is refused, and so is a restart.',
      };
    case 'revision_behind':
      return {
        summary: `It runs revision ${finding.serial}, not ${finding.latest}`,
        fix: 'See its log for what it lacks.',
      };

    case 'polls_fail':
      return {
        summary: finding.count === 1 ? 'Its last poll failed' : `${finding.count} polls in a row failed`,
        quoted: finding.error,
        fix: 'Correct its config or credentials. After editing .env, run "orgloop env reload".',
      };
    case 'requests_refused':
      return {
        summary: `It has refused ${counted(finding.count, 'request')}, the last ${ago(finding.at)} with ${finding.status}`,
        quoted: finding.error,
        fix: REFUSAL_FIXES[finding.status] ?? 'Correct what the sender sends.',
      };
    case 'requests_unmatched':
      return {
        summary: `${counted(finding.count, 'request')} had no matching source, the last ${ago(finding.at)}`,
        quoted: finding.error,
        fix: "Correct the sender's URL, or declare that source and apply.",
      };

    case 'step_fails':
      return {
        summary: `Its step ${finding.transform} has failed on ${counted(finding.count, 'event')}, and the last, ${ago(finding.at)}, ${AFTER_FAILED_STEP[finding.action]}`,
        quoted: finding.error,
        fix: `Correct the transform and apply. To see that event: orgloop why ${finding.event}`,
      };

    case 'breaker_open':
    case 'attempt_failed': {
      const summary = finding.code === 'breaker_open' ? 'Its circuit breaker is open' : 'Its last attempt failed';
      const next = finding.until ? `, and the next try is in ${describeDuration(finding.until - now)}` : '';
      return { summary: summary + next, quoted: finding.error, fix: ACTOR_FIXES[finding.cause ?? 'other'] };
    }
    case 'run_failed':
      return {
        summary: 'Its last run failed',
        quoted: finding.error,
        fix: `${RUN_FIXES[finding.outcome]} A run that failed is not tried again. "orgloop runs" shows what it printed.`,
      };

    case 'spend_reached':
      return {
        summary: `It has spent ${dollars(finding.spentUsd)} of its ${finding.limit}, so its wakes wait ${describeDuration(finding.until - now)}`,
        fix: 'None is lost. To go on sooner, raise its spend and apply. "orgloop runs" shows what each run cost.',
      };

    case 'paused':
      return { summary: 'It is paused, so its wakes wait', fix: `orgloop resume ${finding.subject}` };
    case 'dead_letters':
      return {
        summary: counted(finding.count, 'dead letter'),
        quoted: finding.reason && describeReason(finding.reason),
        fix: `Fix the cause, then: orgloop queue retry --route ${finding.route}`,
      };
    case 'held_events':
      return {
        summary: counted(finding.count, 'held event'),
        quoted: finding.reason && describeReason(finding.reason),
        fix: finding.routeRemoved
          ? removedRouteAdvice(finding.route)
          : `Fix the cause, then: orgloop queue release --route ${finding.route}`,
      };
    case 'approval_needed':
      return {
        summary: `${counted(finding.count, 'wake waits', 'wakes wait')} for approval`,
        fix: `See "orgloop queue list --route ${finding.route} --state unapproved", then "orgloop approve ID" or "orgloop reject ID".`,
      };
    case 'budget_spent':
      return {
        summary: `Its budget is spent, so ${counted(finding.count, finding.of)} must wait ${describeDuration(finding.until - now)}`,
        fix: 'Raise wake.budget, or gather events with "wake.mode: batch".',
      };
    case 'no_wake_due':
      return {
        summary: `It holds ${counted(finding.count, 'event')}, and no wake is due`,
        fix: `If it is a digest, give it a wake.schedule, or run "orgloop run ${finding.route}".`,
      };
    case 'queue_slow':
      return {
        summary: `${counted(finding.count, 'wake')} queued, the oldest for ${describeDuration(now - finding.oldestAt)}`,
        fix: `If ${finding.actor} is well, raise its concurrency or the route's max_rate. See "orgloop queue list --route ${finding.route}".`,
      };
  }
}

export function subjectOf(finding: HealthFinding): string {
  return finding.node === undefined ? finding.subject : `node ${finding.node}`;
}

export function detailOf({ summary, quoted }: FindingWords): string {
  return quoted ? `${summary}: ${quoted}` : summary;
}

/** The subject and what is wrong with it, on one line. */
export function findingLine(finding: HealthFinding, now: number): string {
  return oneLine(`${subjectOf(finding)}: ${detailOf(wordsOf(finding, now))}`, 1000);
}

export function findingJson(finding: HealthFinding, now: number): object {
  const words = wordsOf(finding, now);
  const { code, severity } = finding;
  const reason_code = 'reason' in finding ? finding.reason?.code : undefined;
  return { code, severity, subject: subjectOf(finding), detail: detailOf(words), fix: words.fix, reason_code };
}
