import type { InboxPage } from '../control/api';
import { requireDaemon } from './connect';
import type { Host } from './host';

export type Drained = Omit<InboxPage, 'receipt'> & { continuation: string | null };

export type InboxStatus = { pending: number } | { sessions: { sessionKey: string; pending: number }[] };

/** The events leave the inbox only once `handOver` has resolved. */
export async function drainInbox(
  host: Host,
  { key, limit }: { key: string; limit: number },
  handOver: (page: Drained) => Promise<void>,
): Promise<void> {
  const daemon = await requireDaemon(host);
  const { receipt, ...page } = await daemon.inboxRead({ key, limit });
  await handOver({ ...page, continuation: page.remaining > 0 ? key : null });
  if (page.events.length > 0) await daemon.inboxAcknowledge({ receipt });
}

export async function inboxStatus(host: Host, key: string | undefined): Promise<InboxStatus> {
  const inboxes = await (await requireDaemon(host)).inboxes();
  if (key !== undefined) return { pending: inboxes.find((each) => each.key === key)?.pending ?? 0 };
  return { sessions: inboxes.map(({ key: sessionKey, pending }) => ({ sessionKey, pending })) };
}
