// How the daemon is set up from its own environment, as opposed to what an apply gives it.
import { UserError } from '../base/errors';
import { isLoopback } from '../base/loopback';
import { parseDuration } from '../base/units';
import type { Lookup } from '../graph/variables';

export interface Binding {
  host: string;
  port: number;
}

export interface DaemonSettings {
  hooks: Binding;
  /** A control listener for other machines, besides the one on loopback. */
  remote?: Binding & { tls?: { certFile: string; keyFile: string } };
  metrics?: Binding;
  storeUrl?: string;
  leaseMs?: number;
}

export function readSettings(lookup: Lookup): DaemonSettings {
  const metrics = lookup('ORGLOOP_METRICS_PORT');
  return {
    hooks: {
      host: lookup('ORGLOOP_HOST') || '127.0.0.1',
      port: portOf('ORGLOOP_PORT', lookup('ORGLOOP_PORT') || '4800'),
    },
    remote: readRemote(lookup),
    metrics: metrics
      ? { host: lookup('ORGLOOP_METRICS_HOST') || '127.0.0.1', port: portOf('ORGLOOP_METRICS_PORT', metrics) }
      : undefined,
    storeUrl: lookup('ORGLOOP_STORE') || undefined,
    leaseMs: readLease(lookup('ORGLOOP_LEASE')),
  };
}

function readRemote(lookup: Lookup): DaemonSettings['remote'] {
  const address = lookup('ORGLOOP_CONTROL_ADDR');
  if (!address) return undefined;
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]+)):(\d+)$/.exec(address) ?? [];
  const host = bracketed ?? plain;
  if (!host || !port)
    throw new UserError('bad-setting', `ORGLOOP_CONTROL_ADDR is "${address}"`, 'Write it as HOST:PORT.');
  const binding = { host, port: portOf('ORGLOOP_CONTROL_ADDR', port) };
  const certFile = lookup('ORGLOOP_TLS_CERT');
  const keyFile = lookup('ORGLOOP_TLS_KEY');
  if (certFile && keyFile) return { ...binding, tls: { certFile, keyFile } };
  if (certFile || keyFile)
    throw new UserError('bad-setting', 'ORGLOOP_TLS_CERT and ORGLOOP_TLS_KEY must be set together');
  if (isLoopback(host) || lookup('ORGLOOP_TLS_BY_PROXY') === 'true') return binding;
  throw new UserError(
    'needs-tls',
    `The control listener on ${host} would take tokens over plain HTTP`,
    'Set ORGLOOP_TLS_CERT and ORGLOOP_TLS_KEY, or ORGLOOP_TLS_BY_PROXY=true if a proxy in front of it provides TLS.',
  );
}

function readLease(text: string | undefined): number | undefined {
  if (!text) return undefined;
  if (/^[1-9]\d{0,2}[sm]$/.test(text)) return parseDuration(text);
  throw new UserError('bad-setting', `ORGLOOP_LEASE is "${text}"`, 'Write it in seconds or minutes, as in 15s.');
}

function portOf(name: string, text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new UserError('bad-setting', `${name} has "${text}" where a port number belongs`);
}
