// Whether a wake needs approval is settled when it is made, so a change reaches only the wakes that follow.
import { type ApprovalMode, invitedTypes } from '../../graph/approval';
import type { RouteSpec } from '../../graph/specs';
import { sameValue } from '../equal';
import type { Effect } from '../plan';
import type { Work } from './work';

export function approvalEffects(
  before: RouteSpec,
  after: RouteSpec,
  { was, is, work }: { was: ApprovalMode; is: ApprovalMode; work: Work },
): Effect[] {
  if (was === is && (is !== 'strangers' || sameValue(invitedTypes(before), invitedTypes(after)))) return [];
  const { name } = before;
  const effects = was === 'never' ? [] : work.effect('unaffected', name, ['unapproved'], 'will still need a decision');
  if (was !== 'always' && is !== 'never')
    effects.push(...work.effect('unaffected', name, ['queued'], 'will start with no further approval'));
  if (work.stored) effects.push(...work.effect('reconfigured', name, ['waiting'], `will follow "approval: ${is}"`));
  return effects;
}
