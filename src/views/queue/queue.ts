import { counted, oneLine } from '../../base/text';
import { untilOf } from '../../graph/reason';
import type { QueueItem } from '../../graph/records';
import type { PauseChange, QueueChange, QueueList, RunResult } from '../../services/queue/queue';
import { paintState } from '../events/events';
import { type Block, grid, remark } from '../layout/blocks';
import { relative } from '../layout/time';
import type { View } from '../layout/view';
import { describeReason } from '../reasons';

export const queueView: View<QueueList> = {
  report({ items, more, now }, style) {
    if (items.length === 0) return [remark('success', 'Nothing is waiting.')];
    const rows = items.map((item) => {
      const { id, state, route, actor, key, size, since, attempts } = item;
      const nextAt = nextAtOf(item);
      const facts = [
        key !== undefined && `key ${key}`,
        size > 1 && counted(size, 'event'),
        attempts > 0 && counted(attempts, 'attempt'),
        nextAt !== undefined && nextAt > now && `next ${relative(nextAt, now)}`,
        explain(item),
      ];
      return [
        oneLine(id),
        paintState(state, style),
        `${route} → ${actor}`,
        style.dim(relative(since, now)),
        oneLine(facts.filter(Boolean).join(', ')),
      ];
    });
    const list = grid(rows, { head: ['ID', 'STATE', 'ROUTE', 'SINCE', 'DETAIL'] });
    const notes = [
      more && 'There are more; raise --limit.',
      items.some(({ state }) => state === 'unapproved') && 'Decide with "orgloop approve ID" or "orgloop reject ID".',
    ];
    return [list, ...notes.flatMap((note) => (note ? style.dim(note) : []))];
  },
  json: ({ items }) => items.map(itemJson),
};

function itemJson(item: QueueItem): object {
  const { wait, reason, ...rest } = item;
  return { ...rest, reason: explain(item), reason_code: (wait ?? reason)?.code, until: wait && untilOf(wait) };
}

function nextAtOf({ wait, dueAt }: QueueItem): number | undefined {
  return (wait && untilOf(wait)) ?? dueAt;
}

/** Why it waits now, and what its last attempt met if that is something else. */
function explain({ wait, reason }: QueueItem): string | undefined {
  const last = reason && describeReason(reason);
  if (!wait) return last;
  const present = describeReason(wait);
  return last === undefined || ('text' in wait && wait.text === last) ? present : `${present}; last attempt: ${last}`;
}

export const queueChangeView: View<QueueChange> = {
  report({ action, count }) {
    const done = {
      retry: `Trying ${counted(count, 'wake')} now.`,
      release: `Released ${counted(count, 'event')}.`,
      discard: `Discarded ${counted(count, 'item')}.`,
    };
    return [count === 0 ? remark('info', `Nothing to ${action}.`) : remark('success', done[action])];
  },
};

export const pauseView: View<PauseChange> = {
  report({ address, addresses, paused }) {
    const verb = paused ? 'Paused' : 'Resumed';
    if (address) {
      const next = paused ? ` Its wakes wait for "orgloop resume ${address}".` : '';
      return [remark('success', `${verb} ${address}.${next}`)];
    }
    const next = paused ? ' Their wakes wait for "orgloop resume".' : '';
    return [
      ...addresses.map((each) => `  ${each}`),
      remark('success', `${verb} ${counted(addresses.length, 'node')}.${next}`),
    ];
  },
};

export const runView: View<RunResult | RunResult[]> = { report: (results) => [results].flat().map(runRemark) };

function runRemark({ route, events, wakes, waiting }: RunResult): Block {
  if (events + waiting === 0) return remark('info', `Nothing is waiting on ${route}, so nobody was woken.`);
  const rest = waiting > 0 ? ` ${counted(waiting, 'event')} must wait for the route's budget.` : '';
  return remark(
    rest ? 'warning' : 'success',
    `${route}: ${counted(events, 'event')} in ${counted(wakes, 'wake')}.${rest}`,
  );
}
