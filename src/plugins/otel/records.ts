// An export request in OTLP's JSON form, from which the protobuf form is also written.
import { stringifyJson } from '../../base/json';
import { type LogEntry, type LogLevel, PHASES, type Phase } from '../../graph/log-entry';

export type AnyValue = { stringValue: string } | { intValue: string };

export interface KeyValue {
  key: string;
  value: AnyValue;
}

export interface LogRecord {
  timeUnixNano: string;
  observedTimeUnixNano: string;
  severityNumber: number;
  severityText: string;
  body: AnyValue;
  attributes: KeyValue[];
}

export interface ResourceLogs {
  resource: { attributes: KeyValue[] };
  scopeLogs: [{ scope: { name: string }; logRecords: LogRecord[] }];
}

const SEVERITY: Record<LogLevel, number> = { debug: 5, info: 9, warn: 13, error: 17 };
/** Where OrgLoop 0.7.9's export differs from the usual levels, which existing queries rely on. */
const LEVELS: Record<Phase, LogLevel> = { ...PHASES, 'transform.start': 'info', 'deliver.attempt': 'info' };

export function resourceLogs(resource: Record<string, unknown>, entries: readonly LogEntry[]): ResourceLogs {
  return {
    resource: { attributes: attributesOf(resource) },
    scopeLogs: [{ scope: { name: 'orgloop' }, logRecords: entries.map(recordOf) }],
  };
}

function recordOf(entry: LogEntry): LogRecord {
  const { timestamp, ...fields } = entry;
  const level = LEVELS[entry.phase];
  const time = `${Date.parse(timestamp)}000000`;
  return {
    timeUnixNano: time,
    observedTimeUnixNano: time,
    severityNumber: SEVERITY[level],
    severityText: level.toUpperCase(),
    body: { stringValue: stringifyJson(entry) },
    attributes: attributesOf(fields, 'orgloop.'),
  };
}

function attributesOf(fields: Record<string, unknown>, prefix = ''): KeyValue[] {
  return Object.entries(fields).flatMap(([name, value]): KeyValue[] => {
    const key = prefix + name;
    if (typeof value === 'string') return [{ key, value: { stringValue: value } }];
    return typeof value === 'number' ? [{ key, value: { intValue: String(Math.round(value)) } }] : [];
  });
}
