import { distance } from 'fastest-levenshtein';

/** The candidate that `typed` was probably meant to be, if any is near enough. */
export function closestName(typed: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(typed.length / 3)) + 1;
  for (const candidate of candidates) {
    // Two swapped letters count as two edits, so of equally near names the one of the same length wins.
    const apart =
      distance(typed.toLowerCase(), candidate.toLowerCase()) + (typed.length === candidate.length ? 0 : 0.5);
    if (apart < bestDistance && apart < candidate.length) {
      best = candidate;
      bestDistance = apart;
    }
  }
  return best;
}

export function didYouMean(typed: string, candidates: Iterable<string>): string | undefined {
  const guess = closestName(typed, candidates);
  return guess === undefined ? undefined : `Did you mean "${guess}"?`;
}
