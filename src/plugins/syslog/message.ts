import { hostname } from 'node:os';
import { oneLine } from '../../base/text';
import type { SyslogLoggerConfig } from '../../generated/logger-syslog';
import { type LogEntry, type LogLevel, PHASES, type Phase } from '../../graph/log-entry';

const SYSTEM_FACILITIES = 'kern user mail daemon auth syslog lpr news uucp cron authpriv ftp'.split(' ');
const SEVERITY: Record<LogLevel, number> = { debug: 7, info: 6, warn: 4, error: 3 };
const CRITICAL = 2;
/** Where OrgLoop 0.7.9's messages differ from the usual levels, which existing rules rely on. */
const LEVELS: Record<Phase, LogLevel> = { ...PHASES, 'source.emit': 'debug', 'deliver.attempt': 'info' };
const DATA_FIELDS = [
  'event_id',
  'trace_id',
  'source',
  'event_type',
  'target',
  'route',
  'transform',
  'duration_ms',
  'error',
  'wake_id',
  'result',
  'reason',
  'reason_code',
] as Exclude<keyof LogEntry, 'metadata'>[];

/** Every message is one line, whatever an event put into its entry. */
export class MessageFormat {
  readonly #facility: number;
  readonly #origin: string;
  readonly #withData: boolean;

  constructor({ facility, app_name, include_structured_data }: SyslogLoggerConfig) {
    this.#facility = facility.startsWith('local') ? 16 + Number(facility.at(-1)) : SYSTEM_FACILITIES.indexOf(facility);
    this.#origin = `${hostname().replace(/[^!-~]/g, '') || '-'} ${app_name} ${process.pid}`;
    this.#withData = include_structured_data;
  }

  rfc5424(entry: LogEntry): string {
    const text = textOf(entry);
    const mark = Buffer.byteLength(text) > text.length ? '\ufeff' : '';
    const header = `${this.#priority(entry)}1 ${entry.timestamp} ${this.#origin} ${entry.phase}`;
    return `${header} ${this.#data(entry) ?? '-'} ${mark}${text}`;
  }

  /** For the `logger` program, which adds the header that the machine's own log expects. */
  local(entry: LogEntry): string {
    return `${this.#priority(entry)}${textOf(entry)} ${this.#data(entry) ?? ''}`.trimEnd();
  }

  #priority({ phase, metadata }: LogEntry): string {
    const isFatal = phase === 'system.error' && metadata?.fatal === true;
    return `<${this.#facility * 8 + (isFatal ? CRITICAL : SEVERITY[LEVELS[phase]])}>`;
  }

  #data(entry: LogEntry): string | undefined {
    if (!this.#withData) return undefined;
    const present = DATA_FIELDS.filter((field) => (entry[field] ?? '') !== '');
    const pairs = present.map((field) => `${field}=${quoted(String(entry[field]))}`);
    return pairs.length > 0 ? `[orgloop@49999 ${pairs.join(' ')}]` : undefined;
  }
}

function textOf({ phase, source, event_type, event_id, error, reason }: LogEntry): string {
  const subject = oneLine([phase, source, event_type, event_id].filter(Boolean).join(' '));
  return subject + (error ? ` error=${quoted(error)}` : '') + (reason ? ` reason=${quoted(reason)}` : '');
}

function quoted(text: string): string {
  return `"${oneLine(text).replace(/["\\\]]/g, '\\$&')}"`;
}
