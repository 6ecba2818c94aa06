import type { ReachSupplies } from '../../reach/wiring';
import type { Host } from '../host';
import { offlineContext } from '../testing/offline-context';

/** The transforms that examples are run through use no file and no variable. */
export function reachSupplies(host: Host): ReachSupplies {
  return {
    plugins: host.plugins,
    contextFor: (spec) => offlineContext(host, spec, { projectDir: host.cwd, dataDir: host.cwd, env: {} }),
  };
}
