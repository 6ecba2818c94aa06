import type { ControlApi, Method } from '../../control/api';
import type { Claims } from '../../control/claims';
import type { Author } from '../../graph/audit';
import type { TokenRecord } from '../../graph/token';

/** Whoever calls the control API: what its token allows, and what the audit trail says of it. */
export type Caller = Author & Claims & Pick<TokenRecord, 'role' | 'scope'>;

export type RequestOf<M extends Method> = Parameters<ControlApi[M]>[0];
export type ResultOf<M extends Method> = Awaited<ReturnType<ControlApi[M]>>;

/** What carries out each method, once the call has been allowed and, if it is a change, recorded. */
export type Handlers = { [M in Method]: (request: RequestOf<M>, caller: Caller) => Promise<ResultOf<M>> };
