import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.{ts,tsx}'],
    // These two have commands of their own: one needs a server, the other takes long.
    exclude: ['test/postgres/**', 'test/faults/**'],
    setupFiles: ['test/support/setup.ts'],
    // Deadlines only end a test that hangs; no test passes or fails by its speed.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000, interval: 25 } },
  },
});
