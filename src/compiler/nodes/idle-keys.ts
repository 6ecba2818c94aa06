// Keys of a route that are valid, and do nothing beside its other keys.
import type { RouteEntry } from '../../generated/route';
import type { ActorDefinition } from '../../sdk/actor';
import { idleKey } from '../../sdk/config/problems';
import type { Problem } from '../../sdk/schema';
import type { ValidPart } from '../entries';

/** `actor` is absent for a third party's, which may read any key. */
export function idleRouteKeys(route: ValidPart<RouteEntry>, actor: ActorDefinition | undefined): Problem[] {
  const { config, delivery } = route.then ?? {};
  if (!config && !delivery) return [];
  const problems: Problem[] = [];
  const warn = (under: string[], map: object | undefined, keys: string[], why: string): void => {
    for (const key of keys) if (map && key in map) problems.push({ ...idleKey(key, why), path: [...under, key] });
  };
  const inConfig = ['then', 'config'];
  if (!config?.inbox) warn(inConfig, config, ['inbox_ttl', 'inbox_max_batch'], 'the route has no inbox');
  else if (config.session_key) warn(['wake'], route.wake, ['key'], '"session_key" groups the events of an inbox');
  const isGrouped = config?.inbox || (route.wake?.mode ?? 'each') !== 'each';
  if (actor && !isGrouped && !actor.routeSchema?.json.properties?.session_key) {
    warn(inConfig, config, ['session_key'], `the route has no inbox, and a ${actor.name} actor does not read it`);
  }
  if (route.with?.prompt_file) warn(inConfig, config, ['launch_prompt'], 'the prompt is "with.prompt_file"');
  if (delivery?.retry?.max_attempts === 1) {
    const delays = ['backoff', 'initial_delay', 'max_delay'];
    warn(['then', 'delivery', 'retry'], delivery.retry, delays, 'there is no second attempt');
  }
  return problems;
}
