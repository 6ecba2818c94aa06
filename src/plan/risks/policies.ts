import type { RiskNote } from '../../graph/risk';
import type { PolicySpec } from '../../graph/specs';
import { own, sameValue } from '../equal';
import type { RiskContext } from './rule';

/** A change could otherwise get past a policy by weakening it in the same commit. */
export function policyRisks({ diff }: RiskContext): RiskNote[] {
  const ruleOf = (policy: PolicySpec | undefined): unknown => policy && { ...policy, description: undefined };
  return Object.entries(diff.applied.settings.policies ?? {}).flatMap(([name, before]): RiskNote[] => {
    const after = own(diff.desired.settings.policies, name);
    if (sameValue(ruleOf(before), ruleOf(after))) return [];
    const message = `The policy ${name} is ${after ? 'changed' : 'removed'}`;
    return [{ code: 'policy-changed', message, identity: [name, ruleOf(before), ruleOf(after)] }];
  });
}
