import { stringifyJson } from '../base/json';
import { counted, oneLine, visible } from '../base/text';
import type { Drained, InboxStatus } from '../services/inbox';
import { table } from './table';
import type { View } from './view';

export const drainedView: View<Drained> = {
  text({ events, remaining, launch_prompt }) {
    const summary = `${counted(events.length, 'event')} drained, ${remaining} remaining.`;
    const prompt = launch_prompt ? [visible(launch_prompt.trimEnd()), ''] : [];
    return [...prompt, summary, ...events.map((event) => visible(stringifyJson(event)))].join('\n');
  },
};

export const inboxStatusView: View<InboxStatus> = {
  text(status) {
    if ('pending' in status) return `${counted(status.pending, 'event')} waiting.`;
    if (status.sessions.length === 0) return 'Every inbox is empty.';
    return table(
      status.sessions.map(({ sessionKey, pending }) => [oneLine(sessionKey), counted(pending, 'event')]),
    ).join('\n');
  },
};
