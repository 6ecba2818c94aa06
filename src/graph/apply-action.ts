import type { Address } from './address';

/**
 * One thing that an apply does to unfinished work, or to what a node remembers. `plan/apply-actions.ts` decides them,
 * the plan words them as effects, and the store carries them out.
 */
export type ApplyAction =
  /** The actor is changed or renamed, so it starts anew and its queued wakes are tried at once. */
  | { code: 'retry'; address: Address }
  /** All of the route's unfinished work goes to another actor. */
  | { code: 'redirect'; address: Address; actor: Address }
  /** It is worked out again when the route's waiting events are due. */
  | { code: 'reschedule'; address: Address }
  /** The route or actor is removed. Queued wakes and waiting events become dead letters, and pending events are held. */
  | { code: 'end-work'; address: Address }
  /** The route is renamed. If a removed route had that name, its held events go to this one, as to a route added anew. */
  | { code: 'take-held'; address: Address }
  | { code: 'delete-cursor'; address: Address }
  | { code: 'delete-memory'; address: Address }
  | { code: 'delete-pause'; address: Address };
