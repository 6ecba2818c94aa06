import type { Clock } from '../base/clock';
import type { StateFolder } from '../control/state-folder';
import type { Secrets } from '../engine/secrets';
import type { Catalog } from '../sdk/catalog';
import type { Environment } from '../sdk/plugin';
import type { Store } from '../store/store';
import type { Activity } from './activity';
import type { DaemonLog } from './daemon-log';
import type { Faults } from './faults';
import type { InstanceTracker } from './instance-tracker';
import type { DaemonSettings } from './settings';
import type { Topology } from './topology';

/** What the parts of one daemon share. */
export interface Runtime {
  readonly projectDir: string;
  /** The environment that it was started for. From the first revision on, the graph says which it is. */
  readonly startedAs: string | undefined;
  readonly folder: StateFolder;
  /** The daemon's own environment, without the project's `.env`. */
  readonly env: Environment;
  readonly settings: DaemonSettings;
  readonly plugins: Catalog;
  readonly version: string;
  readonly identity: { lineage: string; fingerprintKey: string };
  readonly clock: Clock;
  readonly store: Store;
  readonly secrets: Secrets;
  readonly daemonLog: DaemonLog;
  readonly faults: Faults;
  readonly activity: Activity;
  readonly instanceTracker: InstanceTracker;
  /** What runs now; nothing until a revision is live. An apply replaces it whole, between two turns. */
  topology: Topology | undefined;
}
