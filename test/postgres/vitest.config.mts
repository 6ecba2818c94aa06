import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.mts';

export default defineConfig({
  test: { ...base.test, include: ['test/postgres/*.test.ts'], exclude: [], globalSetup: ['test/postgres/server.ts'] },
});
