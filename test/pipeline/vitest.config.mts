import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.mts';

export default defineConfig({
  test: { ...base.test, include: ['test/pipeline/*.test.ts'], exclude: [], testTimeout: 500_000 },
});
