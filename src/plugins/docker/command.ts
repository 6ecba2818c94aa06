// Decides what a wake runs. An event has a say only through the route's placeholders, and within its `allow`.
import picomatch from 'picomatch';
import { UserError } from '../../base/errors';
import { oneLine } from '../../base/text';
import type { DockerConfig } from '../../generated/actor-docker';
import type { DockerRouteConfig } from '../../generated/actor-docker-route';
import type { Wake } from '../../sdk/actor';
import { GUARDED } from './check';

type Choice = keyof NonNullable<DockerRouteConfig['allow']>;

/** What Docker takes as a name. It cannot be mistaken for an option. */
const NAME = /^[a-zA-Z0-9][\w.-]{0,254}$/;
const LONGEST_DELAY_SECONDS = 3000;

/** Throws a `UserError` for a wake that may not, or cannot, run. */
export function commandFor(wake: Wake, config: DockerConfig, resolvePath: (path: string) => string): string[] {
  const name = (key: 'container_name' | 'cluster_name'): string => {
    const value = chosen(wake, key) ?? config[key];
    if (value === undefined) throw refusal(`Neither the route nor the actor sets "${key}"`);
    if (!NAME.test(value)) throw refusal(`"${oneLine(value, 80)}" is not a valid ${key}`);
    return value;
  };
  const action = chosen(wake, 'action');
  switch (action) {
    case 'container.start':
      return ['docker', 'start', name('container_name')];
    case 'container.stop':
      return ['docker', 'stop', name('container_name')];
    case 'cluster.shutdown':
      return ['kind', 'delete', 'cluster', '--name', name('cluster_name')];
    case 'cluster.start': {
      const file = chosen(wake, 'config_path') ?? config.config_path;
      return [
        'kind',
        'create',
        'cluster',
        '--name',
        name('cluster_name'),
        ...(file ? ['--config', resolvePath(file)] : []),
      ];
    }
    case undefined:
      throw refusal('The route sets no "action". To let the event choose, write "{{payload.action}}" and allow.action');
    default:
      throw refusal(`"${oneLine(action, 80)}" is not an action`);
  }
}

export function delayMsOf({ config }: Wake): number {
  const seconds = Number(config.delay ?? 0);
  if (seconds >= 0 && seconds <= LONGEST_DELAY_SECONDS) return seconds * 1000;
  throw refusal(`"delay" is not a number of seconds from 0 to ${LONGEST_DELAY_SECONDS}`);
}

function chosen({ config, rawConfig }: Wake, key: Choice): string | undefined {
  const written = rawConfig as DockerRouteConfig;
  const value = (config as DockerRouteConfig)[key];
  if (value === undefined || !written[key]?.includes('{{')) return value;
  const allowed = written.allow?.[key];
  if (!allowed && GUARDED.some((guarded) => guarded === key)) {
    throw refusal(`The event may choose "${key}" only from a list in the route's allow.${key}`);
  }
  if (allowed && (value.split('/').includes('..') || !picomatch.isMatch(value, allowed))) {
    throw refusal(`"${oneLine(value, 80)}" is not in the route's allow.${key}`);
  }
  return value;
}

function refusal(message: string): UserError {
  return new UserError('docker-refused', message);
}
