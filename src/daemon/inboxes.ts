// The control API's methods for inboxes.
import { distinct, groupBy } from '../base/collections';
import type { ControlApi, InboxPage, InboxPrompt } from '../control/api';
import { strangerIn } from '../engine/approval';
import type { Route } from '../engine/routing';
import { WakeTemplate } from '../engine/wake-template';
import { DEFAULTS } from '../graph/defaults';
import type { Uid } from '../graph/revision';
import type { Wake } from '../sdk/actor';
import { promptOf } from '../sdk/agents/message';
import type { InboxItem } from '../store/inboxes';
import type { Router } from './routing/router';
import type { Runtime } from './runtime';
import type { Topology } from './topology';

const MOST_DRAINED = 10_000;

export function inboxOperations(
  { store, projectDir }: Runtime,
  router: Router,
  live: () => Topology,
): Pick<ControlApi, 'inboxes' | 'inboxRead' | 'inboxAcknowledge'> {
  const inboxRoutes = ({ routing }: Topology, actor?: string): Uid[] =>
    [...routing.routes.values()]
      .filter(({ policy, spec }) => policy.mode === 'inbox' && (actor === undefined || spec.then.actor === actor))
      .map(({ uid }) => uid);

  /** An apply can leave strangers' events in an inbox, as when it gives the route to an agent. */
  async function unapprovedAmong(items: readonly InboxItem[], routes: readonly Route[]): Promise<InboxItem[]> {
    const found: InboxItem[] = [];
    for (const { uid, policy } of routes) {
      const { approval } = policy;
      if (!approval) continue;
      const own = items.filter(({ route }) => route === uid);
      const strangers = await store.routing.strangers(own, (arrived) => strangerIn(approval, arrived));
      found.push(...own.filter(({ seq }) => strangers.get(seq) !== undefined));
    }
    return found;
  }

  return {
    async inboxes() {
      await router.catchUp();
      return store.inboxes.list(inboxRoutes(live()));
    },

    async inboxRead({ key, limit, actor }) {
      await router.catchUp();
      const topology = live();
      const waiting = await store.inboxes.waitingByRoute(inboxRoutes(topology, actor), key);
      const routes = [...waiting.keys()].map((uid) => topology.routing.routes.get(uid) as Route);
      const read = await store.inboxes.read([...waiting.keys()], key, drainSize(routes, limit));
      const unapproved = await unapprovedAmong(read, routes);
      if (unapproved.length > 0) await store.inboxes.hold(key, unapproved);
      const items = read.filter((item) => !unapproved.includes(item));
      const total = [...waiting.values()].reduce((sum, count) => sum + count, 0);
      const templates = routes.map(
        (route) => [route.uid, new WakeTemplate(route.spec, topology.revision.graph.files, projectDir)] as const,
      );
      return {
        events: items.map(({ event }) => event),
        remaining: Math.max(0, total - read.length),
        ...promptsFor(items, new Map(templates), actor === undefined ? ({ prompt }) => prompt : promptOf),
        receipt: { key, items: items.map(({ seq, route }) => ({ seq, route })) },
      };
    },

    async inboxAcknowledge({ receipt }) {
      const { routes } = live().routing;
      const drained = await store.inboxes.acknowledge(String(receipt.key), receipt.items);
      return {
        count: drained.length,
        routes: distinct(drained.flatMap(({ route }) => routes.get(route)?.spec.name ?? [])),
      };
    },
  };
}

/** `routes` are those that have events in the inbox. The smallest `inbox_max_batch` among them holds for all. */
function drainSize(routes: readonly Route[], asked: number | undefined): number {
  const limits = routes.flatMap(({ spec }) => spec.then.config?.inbox_max_batch ?? []).map(Number);
  if (asked !== undefined) limits.push(asked);
  return limits.length === 0 ? DEFAULTS.inbox_max_batch : Math.min(MOST_DRAINED, ...limits);
}

/** Routes may share an inbox, and a prompt may have placeholders, so the events of one drain may differ in their prompts. */
function promptsFor(
  items: readonly InboxItem[],
  templates: ReadonlyMap<Uid, WakeTemplate>,
  textOf: (wake: Wake) => string | undefined,
): Pick<InboxPage, 'launch_prompt' | 'prompts'> {
  const wakes = items.map(({ route, event }) => (templates.get(route) as WakeTemplate).wake('', [event], true));
  const byPrompt = groupBy(wakes, textOf);
  if (byPrompt.size <= 1) return { launch_prompt: [...byPrompt.keys()][0] };
  const prompts = [...byPrompt].flatMap(([launch_prompt, own]): InboxPrompt[] =>
    launch_prompt === undefined ? [] : [{ launch_prompt, events: own.map(({ event }) => event.id) }],
  );
  const sections = prompts.map(({ launch_prompt, events }) => `For ${events.join(', ')}:\n\n${launch_prompt.trim()}`);
  return { launch_prompt: sections.join('\n\n'), prompts };
}
