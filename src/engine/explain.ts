// Why a route did not match an event. It asks the same conditions that routing does, so the two cannot disagree.

import { describeValue } from '../base/describe';
import { joinPath, readPath } from '../base/dot-path';
import { unseenDifference } from '../base/suggest';
import { oneLine } from '../base/text';
import type { OrgEvent } from '../graph/event';
import type { RouteSpec, Scalar } from '../graph/specs';
import { hasReference } from '../graph/variables';
import { conditionsOf, holds, isToolEvent, namesTools } from './conditions';

const LONGEST_COMPARED = 1000;

/** One part of a route's `when` that an event does not meet. */
export interface Mismatch {
  /** Where it stands in the route, as `Compilation.locate` takes it. */
  rule: string[];
  /** The dot path of the event's field. */
  field: string;
  /** As the YAML has it, so it shows no variable's value. Any one of them would do. */
  wanted: Scalar[];
  actual: unknown;
  /** It depends on a variable whose value was not given, so it may hold after all. */
  unsure?: true;
}

/**
 * Empty if the route matches. `resolved` is `written` with its variables replaced, where their values are known.
 * After a move, give the event the source's name as the route has it.
 */
export function mismatchesOf(written: RouteSpec, event: OrgEvent, resolved?: RouteSpec): Mismatch[] {
  const mismatches: Mismatch[] = [];
  if (!written.when.source.includes(event.source)) {
    mismatches.push({ rule: ['when', 'source'], field: 'source', wanted: written.when.source, actual: event.source });
  }
  const conditions = conditionsOf((resolved ?? written).when, written.when);
  for (const condition of conditions) {
    if (holds(condition, event)) continue;
    const { rule, path, wanted } = condition;
    const unsure = !resolved && wanted.some(hasReference);
    mismatches.push({ rule, field: joinPath(path), wanted, actual: readPath(event, path), ...(unsure && { unsure }) });
  }
  if (mismatches.length === 0 && isToolEvent(event) && !namesTools(conditions)) {
    const actual = event.provenance.platform_event;
    mismatches.push({ rule: ['when', 'kinds'], field: 'provenance.platform_event', wanted: [], actual });
  }
  return mismatches;
}

/** One line, safe to print: `when.filter: payload.state is "closed", wanted "open"`. */
export function describeMismatch({ rule, field, wanted, actual, unsure }: Mismatch): string {
  const found = `${rule.slice(0, 2).join('.')}: ${oneLine(field)} is ${describeValue(actual)}`;
  if (wanted.length === 0) return `${found}, and a tool event reaches only the routes that name its kind`;
  const values = oneLine(wanted.map(describeValue).join(' or '));
  if (unsure) return `${found}, wanted ${values} (whose value is not known here)`;
  const texts = wanted.filter((each) => typeof each === 'string');
  const unseen =
    typeof actual === 'string' &&
    actual.length < LONGEST_COMPARED &&
    texts.map((text) => unseenDifference(text, actual)).find(Boolean);
  return `${found}, wanted ${values}${unseen ? ` (${unseen})` : ''}`;
}
