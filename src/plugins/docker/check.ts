import type { DockerConfig } from '../../generated/actor-docker';
import type { DockerRouteConfig } from '../../generated/actor-docker-route';
import { idleKey } from '../../sdk/config/problems';
import type { Problem } from '../../sdk/schema';

/** An event may fill these only from a list. */
export const GUARDED = ['action', 'config_path'] as const;

/** Only warnings, since OrgLoop 0.7.9 ran such routes, on whatever the payload asked for. */
export function checkRoute(route: DockerRouteConfig, config: DockerConfig): Problem[] {
  const problems = GUARDED.filter((key) => route[key]?.includes('{{') && !route.allow?.[key]).map(
    (key): Problem => ({
      path: [key],
      message: `An event may choose "${key}" only from a list`,
      help: `Add allow.${key}, with the values or globs that it may come to.`,
    }),
  );
  if (route.action === undefined) {
    const help = 'Set then.config.action. To let the event choose, write "{{payload.action}}" and allow.action.';
    problems.push({ path: [], message: 'The route sets no "action"', help });
  } else if (route.action.startsWith('container.') && (route.container_name ?? config.container_name) === undefined) {
    problems.push({ path: ['action'], message: 'Neither the route nor its actor sets "container_name"' });
  }
  const fatal = problems.map(
    (each): Problem => ({
      ...each,
      severity: 'warning',
      message: `${each.message}, so every wake is a dead letter`,
    }),
  );
  return [...fatal, ...idleKeys(route)];
}

const KEYS_OF_ACTION: Record<string, string[]> = {
  'container.start': ['container_name'],
  'container.stop': ['container_name'],
  'cluster.start': ['cluster_name', 'config_path'],
  'cluster.shutdown': ['cluster_name'],
};

function idleKeys(route: DockerRouteConfig): Problem[] {
  const used = KEYS_OF_ACTION[route.action ?? ''];
  const problems = ['container_name', 'cluster_name', 'config_path']
    .filter((key) => used && key in route && !used.includes(key))
    .map((key) => idleKey(key, `the action is ${route.action}`));
  for (const key of Object.keys(route.allow ?? {}) as (keyof NonNullable<DockerRouteConfig['allow']>)[]) {
    if (!route[key]?.includes('{'))
      problems.push({ ...idleKey(key, `no event chooses the route's "${key}"`), path: ['allow', key] });
  }
  return problems;
}
