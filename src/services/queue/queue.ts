import { codeOf, UserError } from '../../base/errors';
import type { ControlApi } from '../../control/api';
import { namesFor, suggestNode } from '../../control/node-names';
import { type Address, kindOf } from '../../graph/address';
import { isPattern, matchingAddresses } from '../../graph/address-pattern';
import { nodesOf } from '../../graph/graph';
import type { QueueItem } from '../../graph/records';
import type { QueueSelector } from '../../store/queries';
import { requireDaemon } from '../daemon/connect';
import type { Host } from '../host';
import { refuseMistyped, withPatternsResolved } from '../project/known-names';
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
  /** Absent for a glob or a module. */
  address?: Address;
  addresses: Address[];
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
    const selected = await withPatternsResolved(records, withoutEmptyIds(selector));
    const found = await records.queue({ ...selected, limit: limit + 1 });
    if (found.length === 0) await refuseMistyped(records, selected);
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
  const selected = await withPatternsResolved(daemon, selector);
  const { count } = await daemon[action](selected);
  if (count === 0) await refuseMistyped(daemon, selected);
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
  const kind = actor ? 'actor' : route ? 'route' : name && node;
  const typed = actor || route || name || node;
  if (typed === undefined) throw new UserError('usage', 'Name an actor or a route');
  const daemon = await requireDaemon(host);
  const pausable = (Object.keys((await daemon.state()).graph.nodes) as Address[]).filter((address) =>
    /^(actor|route)\./.test(address),
  );
  // In "pause module team.web" the first word is no kind, but a part of the pattern.
  const wanted = kind === 'module' ? `module.${typed}` : typed;
  const known = pausable.filter((address) => !kind || kind === 'module' || kindOf(address) === kind);
  const addresses = matchingAddresses([wanted], known);
  const [address, other] = addresses;
  if (!address) {
    const problem = `The daemon runs no ${kind || 'actor or route'} ${isPattern(wanted) ? 'that matches ' : ''}"${typed}"`;
    throw new UserError('unknown-node', problem, suggestNode(wanted, known));
  }
  if (other && !isPattern(wanted))
    throw new UserError('usage', `"${typed}" could be ${address} or ${other}`, 'Give the whole address.');
  await daemon.pause({ address: addresses, paused });
  return { address: isPattern(wanted) ? undefined : address, addresses, paused };
}

/** A glob or a module gives a list, with a result for each of its batch and digest routes. */
export async function runRoutes(host: Host, typed: string): Promise<RunResult | RunResult[]> {
  const daemon = await requireDaemon(host);
  const run = async (route: string): Promise<RunResult> => ({ route, ...(await daemon.run({ route })) });
  if (!isPattern(typed)) return run(typed);
  const routes = nodesOf((await daemon.state()).graph, 'route');
  const results: RunResult[] = [];
  for (const route of namesFor(
    'route',
    typed,
    routes.map(({ name }) => name),
  )) {
    await run(route).then(
      (result) => results.push(result),
      (error: unknown) => {
        if (codeOf(error) !== 'not-batched') throw error;
      },
    );
  }
  if (results.length > 0) return results;
  throw new UserError('not-batched', `No batch or digest route matches "${typed}"`);
}
