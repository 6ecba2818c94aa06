export const KINDS = ['source', 'actor', 'route', 'transform', 'logger'] as const;
export type Kind = (typeof KINDS)[number];

/** `kind.name`, as in `route.pr-review`. A name inside a module has dots of its own. */
export type Address = `${Kind}.${string}`;

export function addressOf({ kind, name }: { kind: Kind; name: string }): Address {
  return `${kind}.${name}`;
}

export function kindOf(address: Address): Kind {
  return address.slice(0, address.indexOf('.')) as Kind;
}

export function nameOf(address: Address): string {
  return address.slice(address.indexOf('.') + 1);
}

/** The source of the daemon's own events. It needs no declaration, and is no node of the graph. */
export const SYSTEM_SOURCE = 'system';

/** The `platform_event` names of the system source, besides `tool.<Name>`. */
export const SYSTEM_KINDS = [
  'session.completed',
  'session.failed',
  'session.stopped',
  'run.started',
  'approval.requested',
  'delivery.dead',
  'source.unhealthy',
  'loop.held',
  'apply.finished',
] as const;

/** The names that the modules around a node would have: for `a.b.c`, these are `a` and `a.b`. */
export function startsOf(name: string): string[] {
  return [...name.matchAll(/\./g)].map(({ index }) => name.slice(0, index));
}
