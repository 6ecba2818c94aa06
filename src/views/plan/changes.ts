// The wording of the nodes that change. The instances of a module that change alike are one entry.

import { obtain } from '../../base/collections';
import { counted } from '../../base/text';
import type { Address } from '../../graph/address';
import { groupInstances, type InstanceGroup } from '../../plan/instances';
import type { Action, Change, Field, Plan } from '../../plan/plan';
import { onlyIn } from '../layout/environments';
import { fieldLines } from './fields';
import { MAX_NAMED_INSTANCES, mergeStatements, type Statement } from './instances';
import { inert, listed, type Mark, type PlanLine } from './lines';

export interface ChangeEntry {
  action: Action;
  /** The first node's, if it stands for several. Absent for the settings. */
  address?: Address;
  /** It is one of so many added routes that its fields are left out. */
  terse: boolean;
  /** The first is the headline. */
  lines: PlanLine[];
}

const MARKS = { add: '+', change: '~', move: '>', remove: '-' } as const satisfies Record<Action, Mark>;
const MAX_NAMED_ROUTES = 8;

export function changeEntries({ settings, changes, modules }: Plan): ChangeEntry[] {
  const shapeOf = (change: Change): string =>
    `${change.action} ${change.terse} ${change.environments} ${shownFields(change).map(({ path }) => path)}`;
  const entries = groupInstances(changes, modules, ({ address }) => address, shapeOf).map((group): ChangeEntry => {
    const first = group.items[0] as Change;
    const lines = group.items.length === 1 ? nodeLines(first) : instanceLines(group);
    return { action: first.action, address: first.address, terse: first.terse === true, lines };
  });
  if (settings.length === 0) return entries;
  const lines: PlanLine[] = [{ mark: '~', depth: 0, text: 'settings' }, ...settings.flatMap(fieldLines)];
  return [{ action: 'change', terse: false, lines }, ...entries];
}

/** What a removed node held is left to the JSON. */
function shownFields({ action, terse, fields }: Change): Field[] {
  return action === 'remove' || terse ? [] : fields;
}

function nodeLines(change: Change): PlanLine[] {
  return [
    { mark: MARKS[change.action], depth: 0, text: inert(`${change.address}${summaryOf(change)}${onlyIn(change)}`) },
    ...shownFields(change).flatMap(fieldLines),
    ...Array.from(remarksOn(change).values(), remark),
  ];
}

function instanceLines({ pattern, items, instances }: InstanceGroup<Change>): PlanLine[] {
  const first = items[0] as Change;
  const summaries: Statement[] = [];
  const matters = new Map<string, Statement[]>();
  const byAddress = new Map(items.map((change) => [change.address, change]));
  for (const [index, change] of items.entries()) {
    const instance = instances[index] as string;
    const say = (matter: string, lines: PlanLine[]): void => {
      obtain(matters, matter, () => []).push({ instance, lines });
    };
    summaries.push({ instance, lines: [remark(summaryOf(change))] });
    for (const [nth, field] of shownFields(change).entries()) {
      // A text that the instances share is on the first of them only.
      const diff = field.same_as && byAddress.get(field.same_as)?.fields[nth]?.diff;
      say(`field ${nth}`, fieldLines(diff ? { ...field, diff, same_as: undefined } : field));
    }
    for (const [matter, text] of remarksOn(change)) say(matter, [remark(text)]);
  }
  const summary = mergeStatements(summaries, items.length);
  const isShared = summary.length === 1;
  const count = counted(items.length, 'instance');
  const headline = `${inert(pattern)}${isShared ? summary[0]?.text : ''}${first.terse ? `  (${count})` : ''}${onlyIn(first)}`;
  return [
    { mark: MARKS[first.action], depth: 0, text: headline },
    remark(`In ${count}: ${listed(instances, MAX_NAMED_INSTANCES)}`),
    ...(isShared ? [] : summary.map((line) => ({ ...line, text: line.text.trimStart() }))),
    ...[...matters.values()].flatMap((statements) => mergeStatements(statements, items.length)),
  ];
}

/** What follows the address in a headline. */
function summaryOf({ from, detail }: Change): string {
  return `${from ? ` (moved from ${from})` : ''}  ${detail}`;
}

/** By the matter that each is about. */
function remarksOn({ action, routes, effects }: Change): Map<string, string> {
  const remarks = new Map<string, string>();
  if (routes.length > 0 && action !== 'add') {
    remarks.set('routes', `Used by ${counted(routes.length, 'route')}: ${listed(routes, MAX_NAMED_ROUTES)}`);
  }
  for (const [nth, effect] of effects.entries()) remarks.set(`${effect.code} ${nth}`, effect.message + onlyIn(effect));
  return remarks;
}

function remark(text: string): PlanLine {
  return { mark: ' ', depth: 1, text: inert(text) };
}
