import type { AppliedState, ControlApi, DaemonStatus } from '../../control/api';
import type { Variables } from '../../control/environment';
import type { Graph } from '../../graph/graph';
import type { EventRecord } from '../../graph/records';
import type { RouteSpec } from '../../graph/specs';
import type { HealthFinding } from '../../health/finding';
import type { Host } from '../host';
import type { LocalCompilation } from '../project/compile';
import type { Place } from '../project/place';

/** The categories and statuses are OrgLoop 0.7.9's. */
export interface Check {
  category: 'dependency' | 'credential' | 'config' | 'route-graph' | 'service';
  name: string;
  status: 'ok' | 'missing' | 'warning' | 'error';
  /** It passed, since it may well be meant, but it could be why nobody was woken. */
  note?: true;
  /** Present if it is a health finding. */
  code?: HealthFinding['code'];
  detail: string;
  /** The command or edit that fixes it. */
  fix?: string;
  description?: string;
  help_url?: string;
  identity?: string;
  scopes?: string[];
  /** `detail` without what it quotes from events or replies, for a report that is shared. */
  shareable?: string;
}

/** What `doctor` gathers once, before its checks, which only read it. */
export interface Observations {
  host: Host;
  place: Place;
  variables: Variables;
  offline: boolean;
  /** Absent with no checkout. */
  compilation?: LocalCompilation;
  /** The compilation, if it has no errors. */
  valid?: LocalCompilation;
  daemon?: { api: ControlApi; status: DaemonStatus };
  /** Why a daemon that should be there did not answer. */
  unreachable?: string;
  /** It did answer, to say that it cannot read its store. */
  storeFails?: boolean;
  /** It did answer, but is of another release. */
  isOtherRelease?: boolean;
  applied?: AppliedState;
  /** The same that `status` shows. */
  findings: HealthFinding[];
}

/** Recent events, and the applied revision. */
export interface Evidence {
  graph: Graph;
  routes: RouteSpec[];
  /** Newest first. */
  events: EventRecord[];
  /** A test of whether an event met that part of the graph as it is now. */
  unchanged(partOf: (graph: Graph) => unknown): (record: EventRecord) => boolean;
}

export interface CheckGroup {
  title: string;
  /** Whether that health finding is shown in this group. */
  shows?(finding: HealthFinding): boolean;
  run(observed: Observations): Promise<Check[]> | Check[];
}

/** A maker of checks that share a category and a name. */
export function checksOf(
  category: Check['category'],
  name: string,
): (status: Check['status'] | 'note', detail: string, fix?: string) => Check {
  return (status, detail, fix) =>
    status === 'note'
      ? { category, name, status: 'ok', note: true, detail, fix }
      : { category, name, status, detail, fix };
}

/** A check whose detail ends in text from outside. */
export function quoting(check: Check, quoted: string | undefined): Check {
  return quoted ? { ...check, detail: `${check.detail}: ${quoted}`, shareable: check.detail } : check;
}
