import { stringifyJson } from '../../base/json';
import { counted, oneLine, visible } from '../../base/text';
import type { Drained, InboxStatus } from '../../services/queue/inbox';
import { grid, remark } from '../layout/blocks';
import type { TextView, View } from '../layout/view';

export const drainedView: TextView<Drained> = {
  text({ events, remaining, launch_prompt }) {
    const summary = `${counted(events.length, 'event')} drained, ${remaining} remaining.`;
    const prompt = launch_prompt ? [visible(launch_prompt.trimEnd()), ''] : [];
    return [...prompt, summary, ...events.map((event) => visible(stringifyJson(event)))].join('\n');
  },
};

export const inboxStatusView: View<InboxStatus> = {
  report(status) {
    if ('pending' in status) return [remark('info', `${counted(status.pending, 'event')} waiting.`)];
    if (status.sessions.length === 0) return [remark('info', 'Every inbox is empty.')];
    return [grid(status.sessions.map(({ sessionKey, pending }) => [oneLine(sessionKey), counted(pending, 'event')]))];
  },
};
