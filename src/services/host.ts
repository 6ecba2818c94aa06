import type { Clock } from '../base/clock';
import type { ControlApi } from '../control/api';
import type { EnvFiles } from '../control/environment';
import type { DescribeReason } from '../graph/reason';
import type { AnyDefinition, Catalog, Role } from '../sdk/catalog';
import type { Environment } from '../sdk/plugin';

/** A daemon that runs in this process. */
export interface LocalDaemon {
  api: ControlApi;
  /** For a signal or a failed start. Unlike `api.stop`, it is nobody's call, and is not audited. */
  stop(request: { now: boolean }): void;
  /** Settles once it has stopped. */
  stopped: Promise<void>;
}

/** All that a service takes from the world around it. */
export interface Host {
  cwd: string;
  env: Environment;
  clock: Clock;
  plugins: Catalog;
  version: string;
  /** The root of the installed package, which holds `bin`, `schemas` and `templates`. */
  installDir: string;
  /** What `--config` names. */
  config?: string;
  /** What `--environment` or `ORGLOOP_ENVIRONMENT` names. */
  environment?: string;
  /** `--rename`: an apply may give the daemon to another project or environment. */
  mayRename?: boolean;
  /** The state folder of a daemon that has been found already, so that no environment needs to be named. */
  stateDir?: string;
  /** What `--message` gives, for the audit trail. */
  message?: string;
  /** Words a reason where text must be written below the views, as in a log entry. */
  describeReason: DescribeReason;
  /** Its code runs in a process of its own, as in the daemon. */
  loadThirdParty(role: Role, specifier: string, place: EnvFiles): Promise<AnyDefinition>;
  /** With `resume` it runs the last applied revision; without, it serves nothing until the next apply. */
  runDaemon(options: {
    projectDir: string;
    stateDir: string;
    stateRoot: string;
    environment?: string;
    resume: boolean;
  }): Promise<LocalDaemon>;
}
