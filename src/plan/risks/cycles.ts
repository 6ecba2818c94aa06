import type { RiskNote } from '../../graph/risk';
import { renamer } from '../moves';
import type { RiskContext } from './rule';

const MAX_NAMED_ROUTES = 8;

/** A cycle is new if it takes in a route that was in none, or joins cycles that were apart. */
export function newCycles({ diff, facts }: RiskContext): RiskNote[] {
  const cycles = diff.nodes.length === 0 ? [] : facts.cycles(diff.desired);
  if (cycles.length === 0) return [];
  const rename = renamer(diff.moves);
  const known = facts.cycles(diff.applied).map((routes) => new Set(routes.map((name) => rename('route', name))));
  return cycles.flatMap((routes): RiskNote[] => {
    if (known.some((old) => routes.every((name) => old.has(name)))) return [];
    const newRoute = routes.find((name) => !known.some((old) => old.has(name))) ?? routes[0];
    const named = routes.slice(0, MAX_NAMED_ROUTES).map((name) => `route.${name}`);
    const more = routes.length > MAX_NAMED_ROUTES ? ' and more' : '';
    const message = `A new cycle: actors can wake each other through ${named.join(', ')}${more}`;
    return [{ code: 'new-cycle', address: `route.${newRoute}`, message, identity: routes.toSorted() }];
  });
}
