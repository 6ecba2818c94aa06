import { counted, oneLine, visible } from '../../base/text';
import type { ApprovalReview } from '../../services/queue/approval';
import { remark } from '../layout/blocks';
import { relative } from '../layout/time';
import type { View } from '../layout/view';
import { describeReason } from '../reasons';

/** Plain text, since a screen would cut long lines short. The bar keeps a stranger's text from passing for ours. */
export const approvalRequestView: View<ApprovalReview> = {
  text({ request, now }, style) {
    const { id, route, actor, key, events, since, strangers, settings, message } = request;
    const facts = [key !== undefined && `key ${key}`, counted(events.length, 'event'), relative(since, now)];
    const quoted = (line: string): string => `${style.dim('│')} ${visible(line)}`;
    return [
      `${style.bold(id)}  ${route} → ${actor}, ${oneLine(facts.filter(Boolean).join(', '), 1000)}`,
      style.yellow(oneLine(`Waiting: ${describeReason({ code: 'approval', strangers })}`, 1000)),
      ...(settings.length > 0 ? ['', 'With these settings:', ...settings.map(quoted)] : []),
      '',
      `${actor} would be told:`,
      ...message.trimEnd().split('\n').map(quoted),
    ].join('\n');
  },
};

export const decisionView: View<ApprovalReview> = {
  report({ request: { id, actor }, decision }) {
    if (!decision) return ['', remark('info', `Nothing was decided, so ${id} still waits.`)];
    const done = { approved: `Approved ${id}, which is now queued for ${actor}.`, rejected: `Rejected ${id}.` };
    return ['', remark('success', `${done[decision.verdict]} Recorded as ${oneLine(decision.who)}.`)];
  },
  json: ({ request, decision }) => ({ ...request, decision }),
};
