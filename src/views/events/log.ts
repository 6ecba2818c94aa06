import { oneLine } from '../../base/text';
import { type LogEntry, PHASES } from '../../graph/log-entry';
import { type Block, type Branch, branch } from '../layout/blocks';
import { localTime } from '../layout/time';
import type { Style } from '../layout/view';

/** On a narrower terminal an event's id stands once, above its entries, to leave them the room. */
const WIDE = 120;

/** On a screen, an entry of today goes without its date. */
export function logBlocks(entries: LogEntry[], style: Style, screen?: { now: number; columns: number }): Block[] {
  if (!screen || screen.columns >= WIDE) return entries.map((entry) => logLine(entry, style, screen?.now, true));
  const events: Branch[] = [];
  for (const [index, entry] of entries.entries()) {
    if (entry.event_id !== entries[index - 1]?.event_id)
      events.push(branch(style.bold(oneLine(entry.event_id || 'daemon'))));
    events.at(-1)?.body.push(branch(logLine(entry, style, screen.now, false)));
  }
  return events;
}

function logLine(entry: LogEntry, style: Style, now: number | undefined, withId: boolean): string {
  const { timestamp, event_id, phase, source, route, transform, target, reason, error, result, duration_ms } = entry;
  const colour = {
    debug: style.dim,
    info: phase !== 'deliver.success' ? String : entry.reason_code === 'run_failed' ? style.yellow : style.green,
    warn: style.yellow,
    error: style.red,
  };
  const where = transform ? `${route} › ${transform}` : route ? `${route} → ${target}` : source;
  const why = error ?? reason ?? (event_id ? undefined : result);
  const time = localTime(Date.parse(timestamp));
  const isToday = now !== undefined && time.startsWith(localTime(now).slice(0, 10));
  return [
    style.dim(`${isToday ? time.slice(11) : time}${timestamp.slice(19, 23)}`),
    withId && event_id && style.dim(oneLine(event_id)),
    colour[PHASES[phase]](phase.padEnd(16)),
    where && oneLine(where),
    [why && oneLine(why, 1000), duration_ms && style.dim(`${duration_ms}ms`)].filter(Boolean).join(' '),
  ]
    .filter(Boolean)
    .join('  ');
}
