import type { AppliedState, ControlApi, DaemonStatus } from '../../control/api';
import type { Variables } from '../../control/environment';
import type { Graph } from '../../graph/graph';
import type { EventRecord } from '../../graph/records';
import type { RouteSpec } from '../../graph/specs';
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

/** What is examined. It is gathered once, and the checks only read it. */
export interface Patient {
  host: Host;
  place: Place;
  variables: Variables;
  offline: boolean;
  /** Absent with no checkout. */
  compilation?: LocalCompilation;
  /** The compilation, if it has no errors. */
  sound?: LocalCompilation;
  daemon?: { api: ControlApi; status: DaemonStatus };
  /** Why a daemon that should be there did not answer. */
  silence?: string;
  /** It did answer, to say that it cannot read its store. */
  storeFails?: boolean;
  applied?: AppliedState;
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

export interface Examination {
  title: string;
  run(patient: Patient): Promise<Check[]> | Check[];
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
