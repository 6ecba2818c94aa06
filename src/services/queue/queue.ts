import { UserError } from '../../base/errors';
import { didYouMean } from '../../base/suggest';
import type { ControlApi } from '../../control/api';
import type { Address } from '../../graph/address';
import type { QueueItem } from '../../graph/records';
import type { QueueSelector } from '../../store/queries';
import { requireDaemon } from '../daemon/connect';
import type { Host } from '../host';
import { refuseMistyped } from '../project/known-names';
import { withRecords } from '../state/records';

export interface QueueList {
  now: number;
  items: QueueItem[];
  /** There are more than these. */
  more: boolean;
}

export interface QueueChange {
  action: 'retry' | 'release' | 'discard';
  count: number;
}

export interface PauseChange {
  address: Address;
  paused: boolean;
}

export type RunResult = { route: string } & Awaited<ReturnType<ControlApi['run']>>;

const withoutEmptyIds = <S extends QueueSelector>(selector: S): S => ({
  ...selector,
  ids: selector.ids?.length ? selector.ids : undefined,
});

export async function listQueue(
  host: Host,
  { limit, ...selector }: QueueSelector & { limit: number },
): Promise<QueueList> {
  const items = await withRecords(host, async (records) => {
    const found = await records.queue({ ...withoutEmptyIds(selector), limit: limit + 1 });
    if (found.length === 0) await refuseMistyped(records, selector);
    return found;
  });
  return { now: host.clock.now(), items: items.slice(0, limit), more: items.length > limit };
}

export async function changeQueue(
  host: Host,
  action: QueueChange['action'],
  { all, ...given }: QueueSelector & { all?: boolean },
): Promise<QueueChange> {
  const selector = withoutEmptyIds(given);
  if (!all && Object.values(selector).every((value) => value === undefined)) {
    throw new UserError('usage', `Say what to ${action}`, 'Give ids, --actor, --route or --all.');
  }
  const daemon = await requireDaemon(host);
  const { count } = await daemon[action](selector);
  if (count === 0) await refuseMistyped(daemon, selector);
  if (count > 0 || !selector.ids) return { action, count };
  throw new UserError(
    'nothing-selected',
    `There is nothing to ${action} under ${selector.ids.join(', ')}`,
    'See "orgloop queue list".',
  );
}

export async function setPaused(
  host: Host,
  given: { node?: string; name?: string; actor?: string; route?: string },
  paused: boolean,
): Promise<PauseChange> {
  const { node, name, actor, route } = given;
  const typed = actor ? `actor.${actor}` : route ? `route.${route}` : name ? `${node}.${name}` : node;
  if (typed === undefined) throw new UserError('usage', 'Name an actor or a route');
  const daemon = await requireDaemon(host);
  const known = Object.keys((await daemon.state()).graph.nodes).filter((address) =>
    /^(actor|route)\./.test(address),
  ) as Address[];
  const [address, other] = known.filter((each) => [typed, `actor.${typed}`, `route.${typed}`].includes(each));
  if (other) throw new UserError('usage', `"${typed}" could be ${address} or ${other}`, 'Give the whole address.');
  if (!address) {
    const help = didYouMean(typed, [...known, ...known.map((each) => each.slice(each.indexOf('.') + 1))]);
    throw new UserError('unknown-node', `The daemon runs no actor or route "${typed}"`, help);
  }
  await daemon.pause({ address, paused });
  return { address, paused };
}

export async function runRoute(host: Host, route: string): Promise<RunResult> {
  return { route, ...(await (await requireDaemon(host)).run({ route })) };
}
