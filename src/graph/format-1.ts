// Stores and saved plans of format 1 hold reasons as sentences, which are turned into data here as they are read.
// The patterns are the sentences of that release, so they must not follow later wording.

import type { Reason } from './reason';
import type { StepRecord, WakeState } from './records';
import type { Replay, RouteResult } from './replay';

/** A pattern for a whole sentence, and the reason that its groups make. */
type Sentence = [pattern: RegExp, reason: (...groups: string[]) => Reason];

const REMOVALS: Sentence[] = [
  [/^its route was removed$/, () => ({ code: 'route_removed' })],
  [/^its actor was removed$/, () => ({ code: 'actor_removed' })],
];

const OF_OUTCOMES: Sentence[] = [
  ...REMOVALS,
  [/^an operator discarded it$/, () => ({ code: 'discarded' })],
  [/^drained from its inbox$/, () => ({ code: 'drained' })],
  [/^waiting for an earlier event$/, () => ({ code: 'earlier_event' })],
  [/^waiting for the route's transforms$/, () => ({ code: 'transforms_pending' })],
  [/^own output: a wake of this route caused it$/, () => ({ code: 'own_wake' })],
  [/^own output: its author is an identity of (.*)$/, (actor) => ({ code: 'own_author', actor })],
  [/^the same happening came from another source, as (.*)$/, (first) => ({ code: 'same_happening', first })],
  [
    /^loop: ([\d,]+) hops? deep, past max_hops \((\d+)\)$/,
    (hops, maxHops) => ({ code: 'loop', hops: Number(hops.replaceAll(',', '')), maxHops: Number(maxHops) }),
  ],
  [
    /^(\S+) of revision (\d+) cannot run: (.*)$/,
    (address, serial, text) => ({ code: 'cannot_run', address, serial: Number(serial), text }),
  ],
];

const OF_DEAD_WAKES: Sentence[] = [
  ...REMOVALS,
  [/^nobody drained its inbox within inbox_ttl$/, () => ({ code: 'inbox_expired' })],
  [/^the route's queue was full \(queue_depth (\d+)\)$/, (depth) => ({ code: 'queue_full', depth: Number(depth) })],
  [/^gave up after attempt (\d+): (.*)$/, (attempts, text) => ({ code: 'gave_up', attempts: Number(attempts), text })],
];

const OF_DELIVERED_WAKES: Sentence[] = [
  [/^the run failed: (.*)$/, (text) => ({ code: text.endsWith('at its timeout') ? 'timeout' : 'run_failed', text })],
];

const OF_UNKNOWN_RESULTS: Sentence[] = [
  [
    /^(\S+): it has not judged this event as it is now configured$/,
    (transform) => ({ code: 'not_recorded', transform }),
  ],
  [/^(\S+): it has not decided yet$/, (transform) => ({ code: 'not_decided', transform })],
  [/^(.*) cannot be resolved here$/, (names) => ({ code: 'unresolved', variables: names.split(' and ') })],
];

export function outcomeReasonOfFormat1(sentence: string, steps: readonly StepRecord[]): Reason {
  const last = steps.at(-1);
  // The steps are asked first, since a transform named "loop" begins its sentence as the engine does.
  const isFromStep = last !== undefined && last.action !== 'pass' && sentence.startsWith(`${last.transform}: `);
  const known = isFromStep ? undefined : match(OF_OUTCOMES, sentence);
  if (known) return known;
  const [transform = '', ...rest] = sentence.split(': ');
  return { code: last?.failed ? 'transform_failed' : 'transform', transform, text: rest.join(': ') };
}

/** Format 1 wrote into the reason of a released step what its `waived` says too. */
export function stepOfFormat1(step: StepRecord): StepRecord {
  return step.waived ? { ...step, reason: step.reason?.replace(/^released from a hold: /, '') } : step;
}

export function wakeReasonOfFormat1(text: string, state: WakeState): Reason {
  if (state === 'delivered') return match(OF_DELIVERED_WAKES, text) ?? { code: 'delivered', text };
  if (state === 'skipped') return { code: 'skipped', text };
  // A dead letter that was queued again or discarded kept its sentence.
  return match(OF_DEAD_WAKES, text) ?? { code: state === 'dead' ? 'rejected' : 'retry', text };
}

/** The replay in a saved plan of format 1, whose type is today's but for its reasons. */
export function replayOfFormat1(replay: Replay): Replay {
  return {
    ...replay,
    examples: replay.examples.map((each) => ({
      ...each,
      before: withReason(each.before),
      after: withReason(each.after),
    })),
    unknown: replay.unknown.map(({ route, reason }) => ({ route, reason: resultReason(String(reason), 'unknown') })),
  };
}

function withReason(result: RouteResult): RouteResult {
  return result.reason === undefined
    ? result
    : { ...result, reason: resultReason(String(result.reason), result.state) };
}

function resultReason(sentence: string, state: RouteResult['state']): Reason {
  if (state === 'unmatched')
    return sentence === 'there is no such route'
      ? { code: 'no_such_route' }
      : { code: 'no_match', mismatches: [sentence] };
  const unknown = state === 'unknown' ? match(OF_UNKNOWN_RESULTS, sentence) : undefined;
  return unknown ?? outcomeReasonOfFormat1(sentence, []);
}

function match(sentences: readonly Sentence[], text: string): Reason | undefined {
  for (const [pattern, reason] of sentences) {
    const found = pattern.exec(text);
    if (found) return reason(...found.slice(1));
  }
  return undefined;
}
