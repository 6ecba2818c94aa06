import { isDeepStrictEqual } from 'node:util';
import { UserError } from '../../base/errors';
import { stringifyJson } from '../../base/json';
import type { ApplyRequest } from '../../control/api';
import { type Address, addressOf } from '../../graph/address';
import { addressMatcher } from '../../graph/address-pattern';
import { allNodes, nodesOf } from '../../graph/graph';
import { emptyRevision, type Revision, type Uid } from '../../graph/revision';
import { referencesIn } from '../../graph/variables';
import type { QueueSelector } from '../../store/queries';
import type { Runtime } from '../runtime';

/** The nodes that one token may change. Each check returns the request that may go ahead, or throws. */
export class Scope {
  readonly #runtime: Runtime;
  readonly #token: string | undefined;
  readonly #patterns: readonly string[];
  readonly #matchers: ((address: Address) => boolean)[];

  constructor(runtime: Runtime, token: string | undefined, patterns: readonly string[]) {
    this.#runtime = runtime;
    this.#token = token;
    this.#patterns = patterns;
    this.#matchers = patterns.map(addressMatcher);
  }

  refuse(deed: string): never {
    throw new UserError(
      'forbidden',
      `The token ${this.#token} may not ${deed}`,
      `Its scope is ${this.#patterns.join(', ')}. Nothing was changed.`,
    );
  }

  allow<Request>(addresses: readonly Address[], request: Request): Request {
    const outside = addresses.find((address) => !this.#covers(address));
    return outside === undefined ? request : this.refuse(`change ${outside}`);
  }

  /** Work on a route belongs to that route and to its actor, so either may be in the scope. */
  allowRoutes<Request>(routes: readonly Uid[], request: Request): Request {
    const { graph, uids } = this.#revision;
    const own = nodesOf(graph, 'route').filter((route) => this.#coversWork(route.name, route.then.actor));
    const allowed = new Set(own.map((route) => uids.get(addressOf(route))));
    return routes.every((uid) => allowed.has(uid)) ? request : this.refuse('change the work of these routes');
  }

  allowWork<Request>({ route, actor }: { route: string; actor?: string }, request: Request): Request {
    return this.#coversWork(route, actor) ? request : this.refuse(`change the work of route.${route}`);
  }

  /** An id that names nothing passes, so that the method itself can say so. */
  async allowRun<Request extends { id: string }>(request: Request): Promise<Request> {
    const [run] = await this.#runtime.store.records.runs({ id: String(request.id), limit: 1 });
    return run ? this.allowWork(run, request) : request;
  }

  async allowDecision<Request extends { id: string }>(request: Request): Promise<Request> {
    const { records } = this.#runtime.store;
    const [wake] = await records.queue({ ids: [String(request.id)], states: ['unapproved'], limit: 1 });
    return wake ? this.allowWork(wake, request) : request;
  }

  /** Keeps a selection to the work in the scope. One that holds only the work of others is refused. */
  async narrow<Selector extends QueueSelector>(selector: Selector): Promise<Selector> {
    const { records } = this.#runtime.store;
    const scope = [...this.#revision.uids.keys()].filter((address) => this.#covers(address));
    const [own] = await records.queue({ ...selector, scope, limit: 1 });
    const isNamed = (selector.ids ?? selector.route ?? selector.actor) !== undefined;
    const [other] = own || !isNamed ? [] : await records.queue({ ...selector, limit: 1 });
    const narrowed = { ...selector, scope };
    return other ? this.allowWork(other, narrowed) : narrowed;
  }

  async allowApply(request: ApplyRequest): Promise<ApplyRequest> {
    const { put, remove, moves, settings } = request.patch;
    const applied = await this.#runtime.store.revisions.latest();
    // The apply itself refuses a stale plan, and says so more usefully.
    if (applied.serial > request.base.serial) return request;
    const isSame = isDeepStrictEqual(asJson(settings), asJson(applied.graph.settings));
    if (!isSame) this.refuse("change the project's settings");
    const changedValues = new Set(Object.keys(request.variables));
    const users = allNodes(applied.graph).filter((spec) =>
      referencesIn(spec).some(({ name }) => changedValues.has(name)),
    );
    const moved = moves.flatMap(({ from, to }) => [from, to]);
    return this.allow([...put.map(addressOf), ...remove, ...moved, ...users.map(addressOf)], request);
  }

  get #revision(): Revision {
    return this.#runtime.topology?.revision ?? emptyRevision();
  }

  #covers(address: Address): boolean {
    return this.#matchers.some((matches) => matches(address));
  }

  #coversWork(route: string, actor: string | undefined): boolean {
    return this.#covers(`route.${route}`) || (actor !== undefined && this.#covers(`actor.${actor}`));
  }
}

function asJson(value: unknown): unknown {
  return JSON.parse(stringifyJson(value));
}
