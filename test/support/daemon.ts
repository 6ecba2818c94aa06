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
    await daemon.api.stop();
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
    /** Resolves once all that is due at this time has been routed, tried and recorded. */
    settle: () =>
      expect
        .poll(async () => {
          const now = clock.now();
          const { unrouted, routes, paused } = await daemon.api.backlog();
          const { actors } = await daemon.api.status();
          const idle = ({ route, actor }) =>
            routes.some((each) => each.route === route && each.startsFreeAt) ||
            paused.includes(`route.${route}`) ||
            paused.includes(`actor.${actor}`) ||
            actors.some(({ name, blockedUntil }) => name === actor && blockedUntil);
          const items = await daemon.api.queue({ states: ['queued', 'pending'], limit: 100_000 });
          return {
            unrouted,
            groups: routes.filter(({ dueAt, budgetFreeAt }) => dueAt <= now && !budgetFreeAt).map(({ route }) => route),
            items: items.filter((item) =>
              item.state === 'pending' ? !(item.dueAt > now) : item.dueAt <= now && !idle(item),
            ),
          };
        })
        .toEqual({ unrouted: 0, groups: [], items: [] }),
  });
}
