import type { ControlApi, InboxPage } from '../../control/api';
import { requireDaemon } from '../daemon/connect';
import { withRunningProject } from '../daemon/elsewhere';
import type { Host } from '../host';

export type Drained = Omit<InboxPage, 'receipt'> & { continuation: string | null };

export type InboxStatus = { pending: number } | { sessions: { sessionKey: string; pending: number }[] };

/** The events leave the inbox only once `handOver` has resolved. */
export async function drainInbox(
  host: Host,
  { key, limit }: { key: string; limit?: number },
  handOver: (page: Drained) => Promise<void>,
): Promise<void> {
  const daemon = await daemonWith(host, key);
  const { receipt, ...page } = await daemon.inboxRead({ key, limit });
  await handOver({ ...page, continuation: page.remaining > 0 ? key : null });
  if (page.events.length > 0) await daemon.inboxAcknowledge({ receipt });
}

export async function inboxStatus(host: Host, key: string | undefined): Promise<InboxStatus> {
  const inboxes = await (await daemonWith(host, key)).inboxes();
  if (key !== undefined) return { pending: inboxes.find((each) => each.key === key)?.pending ?? 0 };
  return { sessions: inboxes.map(({ key: sessionKey, pending }) => ({ sessionKey, pending })) };
}

async function daemonWith(host: Host, key: string | undefined): Promise<ControlApi> {
  const hasInbox = async (api: ControlApi): Promise<boolean> =>
    key === undefined || (await api.inboxes()).some((each) => each.key === key);
  return requireDaemon(await withRunningProject(host, hasInbox));
}
