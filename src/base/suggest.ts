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
  if (guess === undefined) return undefined;
  const unseen = unseenDifference(typed, guess);
  return `Did you mean "${guess}"?${unseen ? ` The two look alike, but ${unseen}.` : ''}`;
}

/** How two texts differ, if a reader could not see it. */
export function unseenDifference(one: string, other: string): string | undefined {
  if (one === other) return undefined;
  if (one.normalize() === other.normalize()) return 'one has an accent as a character of its own (Unicode NFD)';
  const spaced = (text: string): string => text.replace(/\p{Zs}/gu, ' ');
  return spaced(one) === spaced(other) ? 'one has a no-break or other special space' : undefined;
}
