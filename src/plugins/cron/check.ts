import type { CronConfig } from '../../generated/source-cron';
import { idleKey } from '../../sdk/config/problems';
import type { Problem } from '../../sdk/schema';

const INTERVAL = /^(?:every\s|\d+[a-z]+$)/i;

export function check({ schedules }: CronConfig): Problem[] {
  const problems: Problem[] = [];
  for (const [index, { name, cron, timezone }] of schedules.entries()) {
    if (schedules.findIndex((other) => other.name === name) < index) {
      problems.push({ path: ['schedules', index, 'name'], message: `Two schedules are named "${name}"` });
    }
    if (timezone !== undefined && INTERVAL.test(cron.trim())) {
      problems.push({ ...idleKey('timezone', 'the schedule is an interval'), path: ['schedules', index, 'timezone'] });
    }
  }
  return problems;
}
