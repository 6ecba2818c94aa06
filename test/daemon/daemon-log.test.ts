import { appendFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ManualClock } from '../../src/base/clock';
import { keepLogSmall } from '../../src/services/daemon/log-file';
import { scratchDir } from '../support/project';

test("a background daemon's output is moved aside whenever it passes 10 MB", async () => {
  const [path, clock] = [join(scratchDir(), 'daemon.log'), new ManualClock()];
  keepLogSmall(path, clock);
  for (const bytes of [11_000_000, 12_000_000]) {
    appendFileSync(path, Buffer.alloc(bytes));
    const sizes = () => [path, `${path}.1`].map((file) => statSync(file).size);
    await expect.poll(() => clock.advance(30_000) ?? sizes()).toEqual([0, bytes]);
  }
});
