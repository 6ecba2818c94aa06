import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.mts';

export default defineConfig({
  test: {
    ...base.test,
    // Each test runs several daemons, which would miss their leases if other files took the cores.
    maxWorkers: '50%',
    include: ['test/faults/*.test.ts'],
    exclude: [],
    testTimeout: process.env.FAULTS === 'long' ? 3_600_000 : 600_000,
    expect: { poll: { timeout: 180_000, interval: 25 } },
  },
});
