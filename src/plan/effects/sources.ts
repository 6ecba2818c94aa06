// What a change to a source means for its senders and its cursor.
import type { SourceSpec } from '../../graph/specs';
import { mentionsVariable } from '../../graph/variables';
import { watchedBy } from '../../graph/watched';
import { type GraphDiff, usesAny } from '../diff';
import { sameValue } from '../equal';
import type { PluginFacts } from '../facts';
import type { Effect } from '../plan';

export function endpointEffects(before: SourceSpec, after: SourceSpec | undefined, facts: PluginFacts): Effect[] {
  if (!facts.intake(before).push || before.name === after?.name) return [];
  const instead = after ? `; senders must use /webhook/${after.name}` : '';
  return [{ code: 'endpoint', message: `Requests to /webhook/${before.name} will be refused${instead}` }];
}

/** An apply does nothing for this. A cursor is stored with what it watches, and the poller ignores one that differs. */
export function cursorEffect(before: SourceSpec, after: SourceSpec, diff: GraphDiff, facts: PluginFacts): Effect {
  const afresh = (why: string): Effect => ({ code: 'cursor-lost', message: `Its cursor starts afresh${why}` });
  if (before.plugin !== after.plugin) return afresh(', because its connector changes');
  let uncertainKey: string | undefined;
  for (const key of facts.cursorKeys(after)) {
    const old = watchedBy(before.config[key]);
    const now = watchedBy(after.config[key]);
    const isRewritten = !sameValue(old, now);
    // Text that moves into a variable, or from one to another, may well keep its value.
    if (isRewritten && mentionsVariable([old, now])) uncertainKey ??= key;
    else if (isRewritten || usesAny(now, diff.redirected)) return afresh(`, because its ${key} changes`);
  }
  if (uncertainKey) return afresh(`, unless its ${uncertainKey} comes to the same value as before`);
  return { code: 'cursor-kept', message: 'Its cursor is kept' };
}
