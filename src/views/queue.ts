import { counted, oneLine } from '../base/text';
import type { PauseChange, QueueChange, QueueList, RunResult } from '../services/queue';
import { paintFate } from './events';
import { table } from './table';
import { relative } from './time';
import type { View } from './view';

export const queueView: View<QueueList> = {
  folds: true,
  text({ items, more, now }, style) {
    if (items.length === 0) return 'Nothing is waiting.';
    const rows = items.map(({ id, state, route, actor, key, size, since, dueAt, attempts, reason }) => {
      const facts = [
        key !== undefined && `key ${key}`,
        size > 1 && counted(size, 'event'),
        attempts > 0 && counted(attempts, 'attempt'),
        dueAt !== undefined && dueAt > now && `next ${relative(dueAt, now)}`,
        reason,
      ];
      return [
        oneLine(id),
        paintFate(state, style),
        `${route} → ${actor}`,
        style.dim(relative(since, now)),
        oneLine(facts.filter(Boolean).join(', ')),
      ];
    });
    const lines = table([['ID', 'STATE', 'ROUTE', 'SINCE', 'DETAIL'].map(style.bold), ...rows]);
    return [...lines, ...(more ? [style.dim('There are more; raise --limit.')] : [])].join('\n');
  },
  json: ({ items }) => items,
};

export const queueChangeView: View<QueueChange> = {
  text({ action, count }) {
    if (count === 0) return `Nothing to ${action}.`;
    if (action === 'retry') return `Trying ${counted(count, 'wake')} now.`;
    return action === 'release' ? `Released ${counted(count, 'event')}.` : `Discarded ${counted(count, 'item')}.`;
  },
};

export const pauseView: View<PauseChange> = {
  text: ({ address, paused }) =>
    paused ? `Paused ${address}. Its wakes wait for "orgloop resume ${address}".` : `Resumed ${address}.`,
};

export const runView: View<RunResult> = {
  text({ route, events, wakes, waiting }) {
    if (events + waiting === 0) return `Nothing is waiting on ${route}, so nobody was woken.`;
    const rest = waiting > 0 ? ` ${counted(waiting, 'event')} must wait for the route's budget.` : '';
    return `${route}: ${counted(events, 'event')} in ${counted(wakes, 'wake')}.${rest}`;
  },
};
