import { digest } from '../../base/digest';
import { parseTemplate, renderTemplate } from '../../base/template';
import { oneLine } from '../../base/text';
import { describeDuration, parseRate } from '../../base/units';
import type { RateLimitConfig } from '../../generated/transform-rate-limit';
import type { Transform, TransformSetup } from '../../sdk/transform';

/** Events that passed close together. All count until the last has aged out, so the limit is never exceeded. */
type Group = [firstAt: number, lastAt: number, count: number];

/** Bounds both the memory of a large limit and how often a backlog is looked at again. */
const GROUPS_PER_PERIOD = 10;

export function createRateLimit({ rate, key = '', action }: RateLimitConfig, { written }: TransformSetup): Transform {
  const { count: limit, perMs } = parseRate(rate);
  const template = parseTemplate(key);
  const scope = written.key ? ` for this ${oneLine(String(written.key))}` : '';
  const over = `over the limit of ${written.rate}${scope}`;

  return {
    memoryKey: (event) => digest(renderTemplate(template, event, (text) => JSON.stringify(text))),

    apply(_event, { remembered, judgedAt, now: cameAt }) {
      // With `defer`, an event counts at the time that it passes, so that a backlog is paced. Otherwise it counts at
      // its arrival, so that no event is refused only because the daemon was behind.
      const now = action === 'defer' ? judgedAt : cameAt;
      const groups = ((remembered ?? []) as Group[]).filter(([, lastAt]) => now - lastAt < perMs);
      const [oldest] = groups;
      if (oldest && groups.reduce((sum, [, , count]) => sum + count, 0) >= limit) {
        if (action !== 'defer') return { action, reason: over };
        const ms = oldest[1] + perMs - now;
        return { action, ms, reason: `${over}; there is room in ${describeDuration(ms)}` };
      }
      const newest = groups.at(-1);
      // Events may be judged out of the order in which they came.
      const lastAt = Math.max(now, newest?.[1] ?? now);
      const value: Group[] =
        newest && lastAt - newest[0] < perMs / GROUPS_PER_PERIOD
          ? groups.with(-1, [newest[0], lastAt, newest[2] + 1])
          : [...groups, [lastAt, lastAt, 1]];
      return { action: 'pass', remember: { value, until: lastAt + perMs } };
    },
  };
}
