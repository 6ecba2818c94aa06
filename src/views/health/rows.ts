// The table rows that `status`, `top` and `routes` share. How well each thing is comes from the health findings.
import { groupBy } from '../../base/collections';
import { counted, oneLine } from '../../base/text';
import { describeDuration } from '../../base/units';
import type { ActorHealth, NodeStatus, SourceHealth } from '../../control/api';
import { QUEUE_STATES, type RouteBacklog } from '../../graph/records';
import type { RunTotals } from '../../graph/run';
import type { Health, HealthFinding, Subject } from '../../health/finding';
import { paintState } from '../events/events';
import { relative } from '../layout/time';
import type { Style } from '../layout/view';
import { describeReason } from '../reasons';
import { dollars } from '../runs/figures';

export const LEVELS = {
  ok: { tone: 'success', colour: 'green', words: '' },
  degraded: { tone: 'warning', colour: 'yellow', words: 'needs attention' },
  error: { tone: 'error', colour: 'red', words: 'has errors' },
} as const;

export class HealthRows {
  /** The errors, then the warnings. */
  readonly pressing: HealthFinding[];
  readonly #bySubject: Map<Subject, HealthFinding[]>;
  readonly #now: number;
  readonly #style: Style;

  constructor({ findings }: Health, now: number, style: Style) {
    this.pressing = findings.filter(({ severity }) => severity !== 'note');
    this.#bySubject = groupBy(this.pressing, ({ subject }) => subject);
    this.#now = now;
    this.#style = style;
  }

  paint({ severity }: HealthFinding, text: string): string {
    return severity === 'error' ? this.#style.red(text) : this.#style.yellow(text);
  }

  isPaused(subject: Subject): boolean {
    return this.#find(subject, 'paused') !== undefined;
  }

  /** Those with a finding come first; otherwise the order is kept. */
  worstFirst<T extends { name: string }>(kind: 'source' | 'route' | 'actor', items: readonly T[]): T[] {
    const rankOf = ({ name }: T): number => (this.#bySubject.has(`${kind}.${name}`) ? 0 : 1);
    return items.toSorted((a, b) => rankOf(a) - rankOf(b));
  }

  node({ id, serial, startedAt }: NodeStatus): string[] {
    const up = this.#style.dim(`up ${describeDuration(this.#now - startedAt)}`);
    return [oneLine(id), `revision ${serial}`, up];
  }

  source({ name, plugin, events, lastEventAt, refused }: SourceHealth): string[] {
    const facts = [
      counted(events, 'event'),
      lastEventAt && `last ${relative(lastEventAt, this.#now)}`,
      refused > 0 && `${refused} refused`,
    ];
    return [name, this.#style.dim(plugin), this.#standing(`source.${name}`), listed(facts)];
  }

  actor(
    { name, plugin, delivered, inFlight, blockedUntil, spend }: ActorHealth,
    lastDay: readonly RunTotals[] = [],
  ): string[] {
    const spent = lastDay.find(({ actor }) => actor === name)?.costUsd;
    const facts = [
      `${delivered} delivered`,
      inFlight > 0 && `${inFlight} running`,
      spend ? `${dollars(spend.spentUsd)} of ${spend.limit} spent` : spent && `${dollars(spent)} in 24h`,
      blockedUntil && `next try ${relative(blockedUntil, this.#now)}`,
    ];
    return [name, this.#style.dim(plugin), this.#standing(`actor.${name}`), listed(facts)];
  }

  backlog(backlog: RouteBacklog): string[] {
    const { route, actor, oldestAt, dueAt, waiting, wait } = backlog;
    const now = this.#now;
    const states = QUEUE_STATES.filter((state) => backlog[state] > 0);
    const counts = states.map((state) => `${backlog[state]} ${paintState(state, this.#style)}`);
    const budget = this.#find(`route.${route}`, 'budget_spent');
    const nextWake =
      dueAt === undefined ? `until "orgloop run ${route}"` : `next wake ${relative(Math.max(dueAt, now), now)}`;
    const facts = [
      this.isPaused(`route.${route}`) && this.#style.yellow('paused'),
      oldestAt && `oldest ${relative(oldestAt, now)}`,
      // Pauses and budgets are told from their findings, which also hold while the daemon is stopped.
      wait && wait.code !== 'paused' && wait.code !== 'budget' && oneLine(describeReason(wait)),
      budget ? `budget spent, free ${relative(budget.until, now)}` : waiting > 0 && nextWake,
    ];
    return [`${route} → ${actor}`, counts.join(', '), listed(facts)];
  }

  /** How it is, in a word or two. */
  #standing(subject: Subject): string {
    const [worst] = this.#bySubject.get(subject) ?? [];
    if (!worst) return this.#style.green('healthy');
    if (this.isPaused(subject)) return this.#style.yellow('paused');
    if (worst.code === 'spend_reached') return this.paint(worst, 'spend reached');
    if (worst.code === 'breaker_open') return this.paint(worst, 'breaker open');
    return this.paint(worst, worst.severity === 'error' ? 'unhealthy' : 'degraded');
  }

  #find<Code extends HealthFinding['code']>(
    subject: Subject,
    code: Code,
  ): (HealthFinding & { code: Code }) | undefined {
    return this.#bySubject.get(subject)?.find((each): each is HealthFinding & { code: Code } => each.code === code);
  }
}

function listed(facts: unknown[]): string {
  return facts.filter(Boolean).join(', ');
}
