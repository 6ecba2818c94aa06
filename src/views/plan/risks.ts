// The wording of risks. The instances of a module that share an id are one entry.

import { groupBy } from '../../base/collections';
import type { Risk } from '../../graph/risk';
import { groupInstances } from '../../plan/instances';
import type { Plan } from '../../plan/plan';
import { onlyIn } from '../layout/environments';
import { countedInstances, mergeStatements } from './instances';
import { inert } from './lines';

/** `address` is the first node's, if the entry stands for several. */
export interface RiskEntry extends Omit<Risk, 'message'> {
  /** The node and the message. Like the reason of an accepted risk, it is safe to print. */
  text: string;
}

export function riskEntries({ risks, modules }: Plan): { open: RiskEntry[]; accepted: RiskEntry[] } {
  const groups = groupInstances(
    risks,
    modules,
    ({ address }) => address,
    ({ id, environments }) => `${id} ${environments}`,
  );
  const entries = groups.flatMap(({ pattern, items, instances }): RiskEntry[] => {
    const first = items[0] as Plan['risks'][number];
    const { id, code, address } = first;
    const accepted = first.accepted && { reason: inert(first.accepted.reason) };
    const statements = items.map(({ message }, index) => ({
      instance: instances[index] as string,
      lines: [{ mark: ' ', depth: 0, text: inert(message) } as const],
    }));
    const messages = mergeStatements(statements, items.length);
    // Where the messages differ, each names its own instances.
    const count = items.length > 1 && messages.length === 1 ? ` (${countedInstances(pattern, items.length)})` : '';
    const subject = address ? `${inert(pattern)}${count}: ` : '';
    return messages.map(({ text }) => ({ id, code, address, accepted, text: subject + text + onlyIn(first) }));
  });
  const byAcceptance = groupBy(entries, ({ accepted }) => accepted !== undefined);
  return { open: byAcceptance.get(false) ?? [], accepted: byAcceptance.get(true) ?? [] };
}

export function riskSentence({ id, text, accepted }: RiskEntry): string {
  return `${text} (${id})${accepted ? `. Reason: ${accepted.reason}` : ''}`;
}
