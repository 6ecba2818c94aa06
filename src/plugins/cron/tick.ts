import type { JsonObject } from '../../base/json';
import type { Emission } from '../../graph/event';

/** The kind of a schedule's events, with `*` for each variable in its name. */
export function kindOf(name: string): string {
  return `schedule.${name.replace(/\$\{[^}]*\}/g, '*')}`;
}

export function tickOf(schedule: { name: string; intervalMs?: number; payload?: JsonObject }, due: number): Emission {
  const { name, intervalMs, payload } = schedule;
  return {
    provenance: { platform: 'cron', platform_event: `schedule.${name}`, author_type: 'system' },
    payload: {
      schedule: name,
      scheduled_at: new Date(due).toISOString(),
      ...(intervalMs && { interval_ms: intervalMs }),
      ...payload,
    },
  };
}
