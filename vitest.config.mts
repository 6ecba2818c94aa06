import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

const SLOW_FOLDERS = /\/test\/(input|terminal)\//;

/** On a fresh clone vitest knows no durations, and a slow file that started last would run on alone. */
class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const isSlow = ({ moduleId }: TestSpecification): number => Number(SLOW_FOLDERS.test(moduleId));
    return (await super.sort(files)).toSorted((a, b) => isSlow(b) - isSlow(a));
  }
}

export default defineConfig({
  test: {
    include: ['test/**/*.test.{ts,tsx}'],
    // These have commands of their own: they need a server or other programs, or take long.
    exclude: ['test/postgres/**', 'test/faults/**', 'test/real-agents/**', 'test/pipeline/**'],
    setupFiles: ['test/support/setup.ts'],
    // Many tests wait for a process or a time limit, so it takes more workers than cores to keep the cores busy.
    maxWorkers: availableParallelism() + 2,
    // Tests share nothing but modules, and importing the daemon anew for each file takes longer than most files run.
    isolate: false,
    restoreMocks: true,
    sequence: { sequencer: SlowFirst },
    // Deadlines only end a test that hangs; no test passes or fails by its speed.
    testTimeout: 240_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000, interval: 25 } },
  },
});
