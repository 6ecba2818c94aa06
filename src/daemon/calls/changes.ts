// What each method that changes something may touch, and how it is audited. The compiler asks for an entry here for
// every method that a `read` token may not call.

import { isoOrNull } from '../../base/clock';
import type { METHOD_ROLES, Method } from '../../control/api';
import type { AuditDetails } from '../../graph/audit';
import type { QueueSelector } from '../../store/queries';
import type { RequestOf, ResultOf } from './caller';
import type { Scope } from './scope';

export type Change<M extends Method> = ChangeOf<RequestOf<M>, ResultOf<M>>;

interface ChangeOf<Request, Result> {
  action: string | ((request: Request) => string);
  /** For a token with a scope: throws if the request reaches outside it, or returns the request narrowed to it. */
  within(scope: Scope, request: Request): Request | Promise<Request>;
  /** What the entry says of the request. It must hold no payload and no secret. */
  asked(request: Request): AuditDetails;
  /** What the entry says of the result. Undefined if nothing changed, and then no entry is kept. */
  done(result: Result): AuditDetails | undefined;
  /** It is carried out even if the store cannot take its entry. */
  worksWithoutStore?: true;
}

type ChangingMethod = Exclude<{ [M in Method]: (typeof METHOD_ROLES)[M] extends 'read' ? never : M }[Method], 'tokens'>;

const nothing = (): AuditDetails => ({});
const wholeDaemon = (scope: Scope): never => scope.refuse('act on the daemon as a whole');

function queueChange(action: string): ChangeOf<QueueSelector, { count: number }> {
  return {
    action,
    within: (scope, selector) => scope.narrow(selector),
    asked({ ids, route, actor, states, scope }) {
      const isAll = (ids ?? route ?? actor ?? states) === undefined;
      return { ids, route, actor, states, all: isAll ? (scope ? 'in scope' : 'queues') : undefined };
    },
    done: ({ count }) => (count > 0 ? { count } : undefined),
  };
}

export const CHANGES: { [M in ChangingMethod]: Change<M> } = {
  apply: {
    action: ({ isRollback }) => (isRollback ? 'rollback' : 'apply'),
    within: (scope, request) => scope.allowApply(request),
    asked: ({ base, summary, commit, pullRequest }) => ({
      serial: base.serial + 1,
      summary,
      commit,
      pull_request: pullRequest,
    }),
    done({ changed, serial, newValues = [] }) {
      if (changed) return {};
      // It made no revision, but the daemon now runs with another secret.
      return newValues.length > 0 ? { serial, summary: `a new value of ${newValues.join(', ')}` } : undefined;
    },
  },
  stop: { action: 'stop', within: wholeDaemon, asked: nothing, done: nothing, worksWithoutStore: true },
  emit: {
    action: 'emit',
    within: (scope, request) => scope.allow([`source.${request.source}`], request),
    asked: ({ source }) => ({ source }),
    done: ({ ids }) => (ids.length > 0 ? { ids } : undefined),
  },
  // Even a retry that finds no wake closes the breakers.
  retry: { ...queueChange('retry'), done: ({ count }) => ({ count }) },
  release: queueChange('release'),
  discard: queueChange('discard'),
  pause: {
    action: ({ paused }) => (paused ? 'pause' : 'resume'),
    within: (scope, request) => scope.allow([request.address].flat(), request),
    asked: ({ address }) => ({ nodes: [address].flat() }),
    done: ({ changed }) => (changed.length > 0 ? { nodes: changed } : undefined),
  },
  run: {
    action: 'run',
    within: (scope, request) => scope.allow([`route.${request.route}`], request),
    asked: ({ route }) => ({ route }),
    done: ({ events, wakes, waiting }) => (events + waiting > 0 ? { events, wakes } : undefined),
  },
  cancelRun: {
    action: 'cancel',
    within: (scope, request) => scope.allowRun(request),
    asked: ({ id }) => ({ run: id }),
    done: ({ route, actor }) => ({ route, actor }),
  },
  decide: {
    action: ({ verdict }) => (verdict === 'approved' ? 'approve' : 'reject'),
    within: (scope, request) => scope.allowDecision(request),
    asked: ({ id }) => ({ wake: id }),
    done: nothing,
  },
  inboxAcknowledge: {
    action: 'inbox.drain',
    within: (scope, request) =>
      scope.allowRoutes(
        request.receipt.items.map(({ route }) => route),
        request,
      ),
    // An inbox's key may come from a payload, so the audit trail leaves it out.
    asked: nothing,
    done: ({ count, routes }) => (count > 0 ? { routes, count } : undefined),
  },
  createToken: {
    action: 'token.create',
    within: wholeDaemon,
    asked: ({ name, role, scope }) => ({ name, role, scope }),
    done: ({ expiresAt }) => ({ expires: isoOrNull(expiresAt) ?? undefined }),
  },
  revokeToken: {
    action: 'token.revoke',
    within: wholeDaemon,
    asked: ({ name }) => ({ name }),
    // Several tokens may have had this name. A restore uses the time of creation to tell which one was revoked.
    done: ({ createdAt }) => ({ created: new Date(createdAt).toISOString() }),
  },
};
