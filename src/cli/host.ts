import { version } from '../../package.json';
import { systemClock } from '../base/clock';
import type { Reports } from '../daemon/runs/tools';
import { Catalog } from '../sdk/catalog';
import { claimsOf } from '../services/apply/authorship';
import type { Host } from '../services/host';
import { describeReason } from '../views/reasons';

/** The one place where the services meet the real world: this process, the built-in plugins and the daemon. */
export function processHost(installDir: string, { config, environment }: Pick<Host, 'config' | 'environment'>): Host {
  let plugins: Catalog | undefined;
  return {
    cwd: process.cwd(),
    env: process.env,
    clock: systemClock,
    version,
    installDir,
    config,
    environment: environment ?? (process.env.ORGLOOP_ENVIRONMENT || undefined),
    describeReason,
    get plugins(): Catalog {
      // Not an import, so that a command that needs no plugin evaluates none.
      const { builtIns } = require('../generated/plugins') as typeof import('../generated/plugins');
      plugins ??= new Catalog(builtIns());
      return plugins;
    },
    loadThirdParty: async (...origin) => (await import('../daemon/third-party/load')).loadThirdParty(...origin),
    async runDaemon(options) {
      const { startDaemon } = await import('../daemon/daemon');
      const doctor = async (): Promise<unknown> => {
        const [{ diagnose }, { doctorView }] = await Promise.all([
          import('../services/doctor/doctor'),
          import('../views/health/doctor'),
        ]);
        return doctorView.json?.(await diagnose({ ...this, stateDir: options.stateDir }, false));
      };
      const reports = async (): Promise<Reports> =>
        (await import('./reports')).reportsOf({ ...this, stateDir: options.stateDir });
      return startDaemon({
        ...options,
        env: this.env,
        clock: this.clock,
        plugins: this.plugins,
        version,
        doctor,
        reports: {
          status: async (request) => (await reports()).status(request),
          why: async (query) => (await reports()).why(query),
        },
        claims: claimsOf(this),
        describeReason,
        ownsProcess: true,
      });
    },
  };
}
