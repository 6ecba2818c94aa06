import type { JsonObject } from '../base/json';
import type { ReasonCode } from './reason';

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** Every phase, with its level. */
export const PHASES = {
  'source.emit': 'info',
  'source.circuit_open': 'warn',
  'source.circuit_close': 'info',
  'route.match': 'info',
  'route.no_match': 'debug',
  'route.ignore': 'info',
  'transform.start': 'debug',
  'transform.pass': 'info',
  'transform.drop': 'info',
  'transform.defer': 'info',
  'transform.hold': 'warn',
  'transform.error': 'warn',
  'transform.error_drop': 'warn',
  'transform.error_halt': 'error',
  'wake.wait': 'info',
  'inbox.notify': 'info',
  'deliver.attempt': 'debug',
  'deliver.success': 'info',
  'deliver.retry': 'warn',
  'deliver.failure': 'error',
  'loop.circuit_broken': 'error',
  'module.active': 'info',
  audit: 'info',
  'system.warning': 'warn',
  'system.error': 'error',
  'runtime.stop': 'info',
} as const satisfies Record<string, LogLevel>;
export type Phase = keyof typeof PHASES;

/** One line of what the daemon did. It never holds a payload or a secret. */
export interface LogEntry {
  timestamp: string;
  /** Empty when no event is involved, like `trace_id`. */
  event_id: string;
  trace_id: string;
  phase: Phase;
  module?: string;
  source?: string;
  /** The actor. */
  target?: string;
  route?: string;
  transform?: string;
  event_type?: string;
  wake_id?: string;
  /** One word to filter by: `pass`, `drop`, `hold`, `defer`, `error`, `waiting`, `delivered`, `retry`, `dead`… */
  result?: string;
  reason?: string;
  error?: string;
  /** The code of the reason that `reason` or `error` puts into words. */
  reason_code?: ReasonCode;
  duration_ms?: number;
  metadata?: JsonObject;
}
