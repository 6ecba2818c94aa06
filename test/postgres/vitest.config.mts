import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.mts';

export default defineConfig({
  test: {
    ...base.test,
    // Each test runs several daemons, which would miss their leases if other files took the cores.
    maxWorkers: '50%',
    include: ['test/postgres/*.test.ts'],
    exclude: [],
    globalSetup: ['test/postgres/server.ts'],
  },
});
