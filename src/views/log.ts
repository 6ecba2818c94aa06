import { oneLine } from '../base/text';
import { type LogEntry, PHASES } from '../graph/log-entry';
import { isFailedRun } from '../graph/records';
import { localTime } from './time';
import type { Style } from './view';

/** With `now`, an entry of that day goes without its date. */
export function logLine(entry: LogEntry, style: Style, now?: number): string {
  const { timestamp, event_id, phase, source, route, transform, target, reason, error, result, duration_ms } = entry;
  const colour = {
    debug: style.dim,
    info: phase !== 'deliver.success' ? String : isFailedRun(error ?? reason) ? style.yellow : style.green,
    warn: style.yellow,
    error: style.red,
  };
  const where = transform ? `${route} › ${transform}` : route ? `${route} → ${target}` : source;
  const why = error ?? reason ?? (event_id ? undefined : result);
  const time = localTime(Date.parse(timestamp));
  const isToday = now !== undefined && time.startsWith(localTime(now).slice(0, 10));
  return [
    style.dim(`${isToday ? time.slice(11) : time}${timestamp.slice(19, 23)}`),
    event_id && style.dim(oneLine(event_id)),
    colour[PHASES[phase]](phase.padEnd(16)),
    where && oneLine(where),
    [why && oneLine(why, 1000), duration_ms && style.dim(`${duration_ms}ms`)].filter(Boolean).join(' '),
  ]
    .filter(Boolean)
    .join('  ');
}
