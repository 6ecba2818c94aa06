import { UserError } from '../../base/errors';
import { type ApplyRequest, type ControlApi, METHOD_ROLES, type Method } from '../../control/api';
import { type AuditEntry, newAuditEntry } from '../../graph/audit';
import { TOKEN_ROLES } from '../../graph/token';
import { refuseOtherEnvironment } from '../environment';
import type { Runtime } from '../runtime';
import type { AuditTrail } from './audit-trail';
import type { Caller, Handlers, RequestOf } from './caller';
import { CHANGES, type Change } from './changes';
import { Scope } from './scope';

type Handler = (request: unknown, caller: Caller) => Promise<unknown>;

/** The one way to the control API's methods. It checks the caller's role and scope, and audits every change. */
export class Calls {
  readonly #runtime: Runtime;
  readonly #handlers: Handlers;
  readonly #trail: AuditTrail;
  readonly #changing = new Set<Promise<unknown>>();

  constructor(runtime: Runtime, handlers: Handlers, trail: AuditTrail) {
    this.#runtime = runtime;
    this.#handlers = handlers;
    this.#trail = trail;
  }

  /** The control API as this caller has it. */
  apiFor(caller: Caller): ControlApi {
    const methods = (Object.keys(METHOD_ROLES) as Method[]).map((method) => [
      method,
      (request: object = {}) => this.call(caller, method, request),
    ]);
    return Object.fromEntries(methods) as ControlApi;
  }

  async call(caller: Caller, method: Method, request: object): Promise<unknown> {
    requireRole(caller, method);
    const handler = this.#handlers[method] as Handler;
    const change = (CHANGES as Partial<Record<Method, unknown>>)[method] as Change<Method> | undefined;
    // An apply of the caller's own environment may be a rename, which the reconciler judges.
    const applied = method === 'apply' ? (request as ApplyRequest).patch?.settings?.environment : undefined;
    if (applied !== caller.environment) refuseOtherEnvironment(this.#runtime, caller.environment, method);
    if (!change) return handler(request, caller);
    const changing = this.#change(caller, change, handler, request as RequestOf<Method>);
    this.#changing.add(changing);
    return changing.finally(() => this.#changing.delete(changing));
  }

  /** Resolves once the changes that are under way have their entries completed. */
  async idle(): Promise<void> {
    await Promise.allSettled(this.#changing);
  }

  // The entry is stored first, because one change may take many transactions, and a crash may come between any two.
  async #change(caller: Caller, change: Change<Method>, handler: Handler, given: RequestOf<Method>): Promise<unknown> {
    const { token, scope } = caller;
    const request = scope ? await change.within(new Scope(this.#runtime, token, scope), given) : given;
    const action = typeof change.action === 'string' ? change.action : change.action(request);
    const entry: AuditEntry = newAuditEntry(this.#runtime.clock.now(), action, caller, change.asked(request));
    await this.#trail.begin(entry).catch((error: unknown) => {
      if (!change.worksWithoutStore) throw error;
    });
    try {
      const result = await handler(request, caller);
      const outcome = change.done(result as never);
      if (outcome) await this.#trail.finish({ ...entry, details: { ...entry.details, ...outcome } });
      else await this.#trail.withdraw(entry);
      return result;
    } catch (error) {
      // A refusal changes nothing. Any other failure may have come halfway.
      if (error instanceof UserError && error.code !== 'unavailable') await this.#trail.withdraw(entry);
      else await this.#trail.finish({ ...entry, unfinished: true });
      throw error;
    }
  }
}

export function requireRole({ role, token }: Caller, method: Method): void {
  const needed = METHOD_ROLES[method];
  if (TOKEN_ROLES.indexOf(role) >= TOKEN_ROLES.indexOf(needed)) return;
  throw new UserError(
    'forbidden',
    `The token ${token ?? 'given'} may only ${role === 'read' ? 'read' : 'read and operate'}`,
    `Use a token with the role "${needed}".`,
  );
}
