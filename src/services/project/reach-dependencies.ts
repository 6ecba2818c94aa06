import type { ReachDependencies } from '../../reach/wiring';
import type { Host } from '../host';
import { offlineContext } from '../testing/offline-context';

/** The transforms that examples are run through use no file and no variable. */
export function reachDependencies(host: Host): ReachDependencies {
  return {
    plugins: host.plugins,
    contextFor: (spec) => offlineContext(host, spec, { projectDir: host.cwd, dataDir: host.cwd, env: {} }),
  };
}
