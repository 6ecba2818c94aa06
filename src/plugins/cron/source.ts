import { Cron } from 'croner';
import { readPath } from '../../base/dot-path';
import { parseJson } from '../../base/json';
import { parseDuration } from '../../base/units';
import type { CronConfig } from '../../generated/source-cron';
import type { Emission } from '../../graph/event';
import { canonicalSchedule } from '../../sdk/config/formats';
import type { PluginContext } from '../../sdk/plugin';
import type { Source } from '../../sdk/source';
import { tickOf } from './tick';

type Written = CronConfig['schedules'][number];

interface Schedule extends Written {
  /** Everything that its times depend on. */
  rule: string;
  intervalMs?: number;
  /** When it next fires after `now`. An interval counts on from `earlier`, a time at which it was due before. */
  next(now: number, earlier: number): number;
}

/** When each schedule is next due, and by which rule: an edited one starts afresh, with nothing to catch up on. */
type Cursor = { name: string; rule: string; due: number }[];

/** Timers stand still while a machine sleeps, so the wall clock gets a look this often. */
const LONGEST_WAIT_MS = 60_000;
const NEVER = Number.MAX_SAFE_INTEGER;

export function createSource(config: CronConfig, { clock }: PluginContext): Source {
  const schedules = config.schedules.map((each) => scheduleOf({ timezone: config.timezone, ...each }));
  return {
    async poll(saved) {
      const now = clock.now();
      const events: Emission[] = [];
      const known = new Map((saved as Cursor | undefined)?.map((entry) => [entry.name, entry]));
      const cursor: Cursor = schedules.map((schedule) => {
        const { name, rule, next } = schedule;
        const entry = known.get(name);
        if (entry?.rule !== rule) return { name, rule, due: next(now, now) };
        if (entry.due > now) return entry;
        // However many times were missed, they make one event.
        events.push(tickOf(schedule, entry.due));
        return { name, rule, due: next(now, entry.due) };
      });
      return { events, cursor, nextAt: Math.min(now + LONGEST_WAIT_MS, ...cursor.map(({ due }) => due)) };
    },

    adopt(checkpoint): Cursor {
      const lastFired = parseJson(checkpoint);
      return schedules.flatMap(({ name, rule, next }) => {
        const last = Date.parse(String(readPath(lastFired, [name])));
        return Number.isNaN(last) ? [] : [{ name, rule, due: next(last, last) }];
      });
    },
  };
}

function scheduleOf(written: Written): Schedule {
  const text = canonicalSchedule(written.cron);
  if (text.startsWith('every ')) {
    const intervalMs = parseDuration(text.slice('every '.length));
    // Counted from when it was due rather than from when it fired, so that it does not drift.
    return {
      ...written,
      rule: text,
      intervalMs,
      next: (now, earlier) => now + intervalMs - ((now - earlier) % intervalMs),
    };
  }
  const { timezone = new Intl.DateTimeFormat().resolvedOptions().timeZone } = written;
  const times = new Cron(text, { timezone });
  return { ...written, rule: `${text} ${timezone}`, next: (now) => times.nextRun(new Date(now))?.getTime() ?? NEVER };
}
