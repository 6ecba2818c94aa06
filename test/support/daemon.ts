import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { ManualClock } from '../../src/base/clock';
import { startDaemon } from '../../src/daemon/daemon';
import { builtIns } from '../../src/generated/plugins';
import { Catalog } from '../../src/sdk/catalog';
import { describeReason } from '../../src/views/reasons';
import { createProject } from './project';

/**
 * A project whose daemon runs in this process, on a clock that the test moves. The built CLI finds it like any other.
 * It has been applied once.
 */
export async function createClockedProject(files, variables = {}, clock = new ManualClock()) {
  const project = await createProject(files, variables);
  const options = {
    projectDir: project.dir,
    stateDir: join(project.dir, '.orgloop'),
    env: project.env,
    clock,
    version: 'test',
  };
  const start = (resume) => startDaemon({ ...options, resume, describeReason, plugins: new Catalog(builtIns()) });
  let daemon = await start(false);
  const stop = async () => {
    let done = false;
    daemon.stop({ now: true });
    const stopped = daemon.stopped.finally(() => {
      done = true;
    });
    // Whatever hangs is waiting for a grace period to end.
    let looks = 0;
    await expect.poll(() => done || void (++looks % 20 === 0 && clock.advance(10_000))).toBe(true);
    await stopped;
  };
  onTestFinished(stop);
  await project.apply();

  return Object.assign(project, {
    clock,
    api: () => daemon.api,
    /** Stops the daemon, moves the clock while it is down, and resumes. */
    async restart(downForMs = 0, whileDown = () => {}) {
      await stop();
      whileDown();
      clock.advance(downForMs);
      daemon = await start(true);
    },
    /**
     * Resolves once all that is due at this time has been routed, tried and recorded. `isStuck` picks the queued wakes
     * whose attempt will not end by itself.
     */
    async settle(isStuck = (_item) => false) {
      // The parts of one look are read at different moments, so work can slip between them. Two equal looks rule that out.
      let previous: string | undefined;
      await expect
        .poll(
          async () => {
            const { busy, ...rest } = await lookAtWork(daemon.api, clock.now(), isStuck);
            const look = JSON.stringify([busy, rest]);
            const hasChanged = look !== previous;
            previous = look;
            return { ...busy, hasChanged };
          },
          { interval: 2 },
        )
        .toEqual({ unrouted: 0, groups: [], items: [], hasChanged: false });
    },
  });
}

/** A queued wake is at rest only when the gate gives a reason for it to wait. An open breaker may have a trial due. */
async function lookAtWork(api, now, isStuck) {
  const { unrouted, routes } = await api.backlog();
  const items = await api.queue({ states: ['queued', 'pending'], limit: 100_000 });
  const isAtRest = (item) => {
    if (item.state === 'pending') return item.dueAt > now;
    return item.wait?.code === 'running' ? isStuck(item) : item.wait !== undefined;
  };
  const groups = routes.filter(({ dueAt, budgetFreeAt }) => dueAt <= now && !budgetFreeAt).map(({ route }) => route);
  return { busy: { unrouted, groups, items: items.filter((item) => !isAtRest(item)) }, routes, items };
}
