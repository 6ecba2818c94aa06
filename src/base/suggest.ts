import { distance } from 'fastest-levenshtein';

/** The candidate that `typed` was probably meant to be, if any is near enough. */
export function closestName(typed: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(typed.length / 3)) + 1;
  for (const candidate of candidates) {
    const apart = distance(typed.toLowerCase(), candidate.toLowerCase());
    if (apart < bestDistance && apart < candidate.length) [best, bestDistance] = [candidate, apart];
  }
  return best;
}

export function didYouMean(typed: string, candidates: Iterable<string>): string | undefined {
  const guess = closestName(typed, candidates);
  return guess === undefined ? undefined : `Did you mean "${guess}"?`;
}
