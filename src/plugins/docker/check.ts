import type { DockerConfig } from '../../generated/actor-docker';
import type { DockerRouteConfig } from '../../generated/actor-docker-route';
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
  return problems.map((each) => ({
    ...each,
    severity: 'warning',
    message: `${each.message}, so every wake is a dead letter`,
  }));
}
