// To add a risk, give it a code in graph/risk.ts and a rule in this list, or state it in its plugin's `risks`.

import { digest } from '../../base/digest';
import { canonicalJson } from '../../base/json';
import type { Acceptance, Risk, RiskNote } from '../../graph/risk';
import { masked } from '../fields';
import { groupInstances, type Modules } from '../instances';
import { newAgents } from './agents';
import { approvalWeakened } from './approval';
import { identitiesRemoved, settingsRisks } from './bounds';
import { newCycles } from './cycles';
import { weakenedTransforms } from './guards';
import { pluginRisks } from './plugins';
import { policyRisks } from './policies';
import { rolledBack } from './rolled-back';
import { routeRisks } from './routes';
import type { RiskContext, RiskRule } from './rule';
import { secretHosts } from './secret-hosts';
import { spendRaised } from './spend';
import { unsignedSources } from './unsigned';
import { variableCommands } from './variable-commands';
import { widened } from './widened';
import { lostWork } from './work';

const RULES: RiskRule[] = [
  rolledBack,
  lostWork,
  unsignedSources,
  secretHosts,
  variableCommands,
  newCycles,
  widened,
  weakenedTransforms,
  newAgents,
  pluginRisks,
  routeRisks,
  approvalWeakened,
  spendRaised,
  identitiesRemoved,
  settingsRisks,
  policyRisks,
];

/** 48 bits, so that a change cannot practically be tuned to get the id of one that has been accepted. */
const ID_DIGITS = 12;

export function findRisks(context: RiskContext): RiskNote[] {
  return RULES.flatMap((rule) => rule(context));
}

/** Gives each note its id, and marks those that the project accepts. */
export function identifyRisks(
  notes: readonly RiskNote[],
  acceptances: readonly Acceptance[] = [],
  modules?: Modules,
): Risk[] {
  const reasons = new Map(acceptances.map(({ risk, reason }) => [risk, reason]));
  // A node may have several notes with one code. Its first goes with the other instances' first, and so on.
  const counts = new Map<string, number>();
  const shapeOf = ({ code, address }: RiskNote): string => {
    const nth = (counts.get(`${code} ${address}`) ?? 0) + 1;
    counts.set(`${code} ${address}`, nth);
    return `${code} ${nth}`;
  };
  return groupInstances(notes, modules, ({ address }) => address, shapeOf).flatMap(({ items }) => {
    const parts = items.map(({ address, identity }) => canonicalJson([address, masked(identity)]));
    const exactChange = parts.sort().join('\n');
    const id = `${items[0]?.code}-${digest(exactChange).slice(0, ID_DIGITS)}`;
    const reason = reasons.get(id);
    const accepted = reason === undefined ? undefined : { reason };
    return items.map(({ code, address, message }) => ({ id, code, address, message, accepted }));
  });
}
