import type { InEnvironments } from '../../base/environments';

/** What follows a statement that holds for only some environments. */
export function onlyIn({ environments }: InEnvironments): string {
  return environments ? ` (only in ${environments.join(', ')})` : '';
}
