import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.mts';

export default defineConfig({
  test: {
    ...base.test,
    include: ['test/real-agents/*.test.ts'],
    exclude: [],
    setupFiles: ['test/real-agents/support/setup.ts'],
    testTimeout: 400_000,
    expect: { poll: { timeout: 180_000, interval: 250 } },
  },
});
