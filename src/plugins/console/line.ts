import picocolors from 'picocolors';
import { stringifyJson } from '../../base/json';
import { oneLine } from '../../base/text';
import type { ConsoleLoggerConfig } from '../../generated/logger-console';
import { type LogEntry, type LogLevel, PHASES, type Phase } from '../../graph/log-entry';

type Look = [icon: string, color: 'dim' | 'blue' | 'cyan' | 'green' | 'yellow' | 'red'];

const BY_LEVEL: Record<LogLevel, Look> = {
  debug: ['·', 'dim'],
  info: ['•', 'cyan'],
  warn: ['!', 'yellow'],
  error: ['✗', 'red'],
};
const BY_PHASE: Partial<Record<Phase, Look>> = {
  'source.emit': ['●', 'blue'],
  'route.match': ['→', 'cyan'],
  'route.ignore': ['⊘', 'dim'],
  'transform.pass': ['✓', 'dim'],
  'transform.drop': ['⊘', 'yellow'],
  'transform.defer': ['…', 'cyan'],
  'wake.wait': ['…', 'cyan'],
  'deliver.success': ['✓', 'green'],
  'deliver.retry': ['↻', 'yellow'],
};

type Labels = [label: string, field: Exclude<keyof LogEntry, 'metadata' | 'duration_ms'>][];

const FIRST_LINE: Labels = [
  ['src', 'source'],
  ['tgt', 'target'],
  ['route', 'route'],
  ['xform', 'transform'],
  ['type', 'event_type'],
  ['result', 'result'],
  ['evt', 'event_id'],
];
const EXPLANATION: Labels = [
  ['reason', 'reason'],
  ['err', 'error'],
];
const SECOND_LINE: Labels = [
  ['trace', 'trace_id'],
  ['wake', 'wake_id'],
];

export function lineFormat({ color, compact, show_payload }: ConsoleLoggerConfig): (entry: LogEntry) => string {
  const paint = picocolors.createColors(color);
  return (entry) => {
    const [icon, shade] = BY_PHASE[entry.phase] ?? BY_LEVEL[PHASES[entry.phase]];
    const duration = entry.duration_ms === undefined ? '' : ` ${Math.round(entry.duration_ms)}ms`;
    const fields = `${labelled(entry, FIRST_LINE)}${duration}${labelled(entry, EXPLANATION)}`;
    const line = `${paint.dim(localTime(entry.timestamp))} ${paint[shade](`${icon} ${entry.phase}`)}${fields}\n`;
    const ids = compact ? '' : labelled(entry, SECOND_LINE);
    const metadata = show_payload && entry.metadata ? ` metadata=${oneLine(stringifyJson(entry.metadata), 2000)}` : '';
    return ids || metadata ? `${line}${' '.repeat(14)}${paint.dim(ids + metadata)}\n` : line;
  };
}

function labelled(entry: LogEntry, labels: Labels): string {
  let text = '';
  for (const [label, field] of labels) {
    const value = entry[field];
    if (value) text += ` ${label}=${oneLine(value, 600)}`;
  }
  return text;
}

function localTime(timestamp: string): string {
  const time = new Date(timestamp);
  const pad = (count: number, width = 2): string => String(count).padStart(width, '0');
  return `${pad(time.getHours())}:${pad(time.getMinutes())}:${pad(time.getSeconds())}.${pad(time.getMilliseconds(), 3)}`;
}
