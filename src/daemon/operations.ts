// The control API's methods that act on what is running.

import { UserError } from '../base/errors';
import { suggestNode } from '../control/node-names';
import { probe } from '../engine/probe';
import type { Route } from '../engine/routing';
import { addressOf, type Kind, kindOf, nameOf, SYSTEM_SOURCE } from '../graph/address';
import { nodesOf } from '../graph/graph';
import { isDisplaced, type Uid, uidOf } from '../graph/revision';
import type { QueueSelector } from '../store/queries';
import { approvalOperations } from './approvals';
import type { Handlers } from './calls/caller';
import type { Cluster } from './cluster/cluster';
import type { Dispatcher } from './delivery/dispatcher';
import { inboxOperations } from './inboxes';
import { accept, SYSTEM } from './intake';
import type { Router } from './routing/router';
import type { Runtime } from './runtime';
import type { Topology } from './topology';

type Operations = Pick<
  Handlers,
  | 'emit'
  | 'probe'
  | 'retry'
  | 'release'
  | 'discard'
  | 'pause'
  | 'run'
  | 'inboxes'
  | 'inboxRead'
  | 'inboxAcknowledge'
  | 'approvalRequest'
  | 'decide'
>;

export function operationsOf(runtime: Runtime, router: Router, dispatcher: Dispatcher, cluster: Cluster): Operations {
  const { store, clock } = runtime;
  const live = (): Topology => {
    if (runtime.topology) return runtime.topology;
    throw new UserError('not-live', 'The daemon runs no revision yet', 'Run "orgloop apply".');
  };
  /** A name that the graph no longer has may still have dead letters, so only one that it never had is a mistake. */
  const checked = (selector: QueueSelector): QueueSelector => {
    for (const kind of ['route', 'actor'] as const) {
      const unknown = [selector[kind] ?? []].flat().find((name) => !live().revision.uids.has(`${kind}.${name}`));
      if (unknown !== undefined) throw unknownNode(live(), kind, unknown);
    }
    return selector;
  };

  return {
    async emit({ source, events }) {
      const origin = source === SYSTEM_SOURCE ? SYSTEM : live().sources.get(source);
      if (!origin) throw unknownNode(live(), 'source', source);
      return { ids: await accept(runtime, origin, events) };
    },

    async probe({ address, offline }) {
      const instance = live().builder.instanceAt(address);
      if (!instance) return [];
      const findings = await runtime.instanceTracker.during([instance], () =>
        probe(instance, offline, clock, runtime.secrets),
      );
      return findings.map((finding) => ({ ...finding, address }));
    },

    async retry(selector) {
      const { routing, actors, revision } = live();
      const actorFor = (route: Uid, former: Uid): Uid | undefined =>
        routing.routes.get(route)?.actor ?? actors.get(former)?.uid;
      const selected = checked(selector);
      const { scope } = selected;
      const ownActors = scope?.flatMap((address) => (address.startsWith('actor.') && revision.uids.get(address)) || []);
      await cluster.closeBreakers(ownActors);
      return { count: await store.operator.retry(selected, actorFor) };
    },

    async release(selector) {
      const { routing } = live();
      const count = await store.operator.release(
        checked(selector),
        routing.serial,
        [...routing.routes.keys()],
        clock.now(),
      );
      const [leftHeld] = count === 0 ? await store.records.queue({ states: ['held'], ...selector, limit: 1 }) : [];
      if (leftHeld?.state === 'held' && !live().revision.graph.nodes[`route.${leftHeld.route}`])
        throw removedRoute(leftHeld.route);
      return { count };
    },

    discard: async (selector) => ({ count: await store.operator.discard(checked(selector), clock.now()) }),

    async pause({ address: given, paused }) {
      const { revision } = live();
      const addresses = [given].flat();
      for (const address of addresses) {
        const kind = kindOf(address);
        if (kind !== 'actor' && kind !== 'route')
          throw new UserError('usage', 'Only an actor or a route can be paused');
        if (!revision.graph.nodes[address]) throw unknownNode(live(), kind, nameOf(address));
      }
      const uids = addresses.map((address) => uidOf(revision, address));
      const changed = new Set(await store.operator.pause(uids, paused, clock.now()));
      await dispatcher.readPauses();
      return { changed: addresses.filter((address) => changed.has(uidOf(revision, address))) };
    },

    async run({ route: name }) {
      const { uid, policy } = routeNamed(live(), name);
      if (policy.mode !== 'batch' && policy.mode !== 'digest') {
        throw new UserError(
          'not-batched',
          `Nothing waits for a run on "${name}"`,
          'Only a batch or digest route can be run.',
        );
      }
      await router.catchUp();
      const countWakes = await store.operator.watchWakes(uid);
      const due = await store.operator.run(uid, clock.now());
      await router.wakeDue(uid);
      const waiting = Math.min(due, await store.operator.waitingOn(uid));
      return { events: due - waiting, wakes: await countWakes(), waiting };
    },

    ...approvalOperations(runtime, live),
    ...inboxOperations(runtime, router, live),
  };
}

function routeNamed(topology: Topology, name: string): Route {
  const route = topology.routing.routes.get(topology.revision.uids.get(`route.${name}`) ?? -1);
  if (!route) throw unknownNode(topology, 'route', name);
  return route;
}

function removedRoute(name: string): UserError {
  return new UserError(
    'removed-route',
    `These events were held on the route "${name}", which has been removed`,
    `${isDisplaced(name) ? 'Send' : 'Apply it again and release them, send'} each with "orgloop events resend ID", or run "orgloop queue discard --route ${name}".`,
  );
}

function unknownNode({ revision }: Topology, kind: Kind, name: string): UserError {
  const help = suggestNode(name, nodesOf(revision.graph, kind).map(addressOf));
  return new UserError(
    `unknown-${kind}`,
    `The daemon runs no ${kind} named "${name}"`,
    help ?? 'If it is new, apply it first.',
  );
}
