import type { CronConfig } from '../../generated/source-cron';
import { mentionsVariable } from '../../graph/variables';
import { ANY_BODY, type EventShape, type Field, INTEGER, mapOf, oneOf, optional, TEXT } from '../../sdk/meaning/shape';
import { kindOf } from './tick';

export function shapesOf({ schedules }: CronConfig): EventShape[] {
  return schedules.map(({ name, payload = {} }) => ({
    kinds: [kindOf(name)],
    provenance: { platform: oneOf('cron'), author_type: oneOf('system') },
    payload: mapOf({
      schedule: fieldOf(name),
      scheduled_at: TEXT,
      interval_ms: optional(INTEGER),
      ...Object.fromEntries(Object.entries(payload).map(([key, value]) => [key, fieldOf(value)])),
    }),
    selection: { name, payload },
  }));
}

function fieldOf(value: unknown): Field {
  if (typeof value === 'string') return mentionsVariable(value) ? TEXT : oneOf(value);
  return typeof value === 'number' || typeof value === 'boolean' ? oneOf(value) : ANY_BODY;
}
