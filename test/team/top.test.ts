import { expect, test } from 'vitest';
import { recentEventLines } from '../../src/views/health/recent-events';
import { withNamesFitted } from '../../src/views/layout/names';
import { table } from '../../src/views/layout/table';
import { styleFor } from '../../src/views/layout/view';

const name = (last) => `platform-teams.payments-backend.${last}`;

test('at 80 columns an event keeps its worst outcome, and long names lose their middle', () => {
  const record = {
    at: 0,
    serial: 1,
    source: name('github'),
    event: { id: 'evt_0123456789abcdef', provenance: { platform_event: 'pull_request.review_submitted' } },
    outcomes: [
      { route: name('audit'), state: 'dropped' },
      { route: name('reviews'), state: 'woken', wake: { state: 'dead' } },
    ],
  };
  const [narrow] = recentEventLines([record], 200_000, styleFor(false), 80);
  expect(narrow).toMatch(/ p….pay\S*…\S*reviews dead \+1$/);
  expect(narrow.length).toBeLessThanOrEqual(80);
  expect(recentEventLines([record], 200_000, styleFor(false), 250)[0]).toContain(`${name('audit')} dropped`);

  const [route] = table(
    withNamesFitted([['  0.0/s', name('reviews'), '120 in, 3 dropped, 117 out', '12 queued, 4 dead']], 1, 80),
  );
  expect(route).toMatch(/^ {2}0.0\/s {2}p….pay\S*…\S*reviews .* 4 dead$/);
  expect(route).toHaveLength(80);
});
