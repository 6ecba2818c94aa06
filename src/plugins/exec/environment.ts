// The variables that the actor's programs get.
import type { ExecConfig } from '../../generated/actor-exec';
import { CAUSE } from '../../graph/event';
import type { Wake } from '../../sdk/actor';
import type { Environment } from '../../sdk/plugin';
import { essentialsOf } from '../../sdk/process/environment';
import { RUN_VARIABLE } from '../../sdk/process/run-marker';
import { AGENT_VARIABLES, COMMON_VARIABLES } from './variables';

/** What the program gets of the daemon's variables, under those of its own `env`. */
export function environmentOf(config: ExecConfig, daemon: Environment): Environment {
  const own = ownVariables(config);
  if (!config.preset) return { ...essentialsOf(daemon), ...own };
  const isOn = (name: string): boolean => !/^(0|false|)$/i.test(own[name] ?? daemon[name] ?? '');
  const groups = AGENT_VARIABLES[config.preset].filter((group) => group.if === undefined || isOn(group.if));
  const needed = [...COMMON_VARIABLES, ...groups.flatMap(({ names }) => names)];
  return { ...essentialsOf(daemon), ...matching(daemon, needed), ...own };
}

/** A workspace's `setup` runs the repository's code, so it does not get the agent's keys. */
export function setupEnvironmentOf(config: ExecConfig, daemon: Environment): Environment {
  return { ...essentialsOf(daemon), ...matching(daemon, COMMON_VARIABLES), ...ownVariables(config) };
}

export function variablesOf({ id, route, key }: Wake, marker: string): Environment {
  return {
    [CAUSE.variable]: id,
    [RUN_VARIABLE]: marker,
    ORGLOOP_ROUTE: route,
    // No variable can hold a NUL character.
    ORGLOOP_KEY: key?.replaceAll('\0', ''),
  };
}

function ownVariables({ env }: ExecConfig): Environment {
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, String(value)]));
}

function matching(env: Environment, patterns: string[]): Environment {
  const matches = (name: string): boolean =>
    patterns.some((each) => (each.endsWith('*') ? name.startsWith(each.slice(0, -1)) : name === each));
  return Object.fromEntries(Object.entries(env).filter(([name]) => matches(name)));
}
