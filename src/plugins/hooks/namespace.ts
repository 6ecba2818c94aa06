import type { HooksConfig } from '../../generated/source-hooks';
import type { PresetName } from '../../sdk/hooks/presets';

/**
 * A namespace has one spelling and no dot. Otherwise `/hooks/Sentry` or `/hooks/sentry.issue`, which no secret
 * guards, could give events that pass for those of `/hooks/sentry`.
 */
export const NAMESPACE = /^[a-z0-9][a-z0-9_-]{0,63}$/;
export const NAMESPACE_RULE = 'A namespace is up to 64 lower-case letters, digits, "-" and "_"';

export type NamespaceRules = NonNullable<HooksConfig['namespaces']>[string];

/** The presets that a namespace takes by its name, when its spec names none. */
const IMPLIED = ['github', 'gitlab', 'linear', 'sentry', 'slack', 'standard', 'stripe', 'svix'] as const;

/**
 * These go by name too, but the compiler writes them into the spec. A graph of format 1 may have a namespace of such a
 * name under the default preset, and how its requests are checked must not change without a plan.
 */
const WRITTEN_OUT = ['bitbucket', 'grafana', 'jira', 'pagerduty', 'shopify'] as const;

export function presetOf(name: string, rules: NamespaceRules | undefined): PresetName {
  return rules?.preset ?? IMPLIED.find((each) => each === name) ?? 'default';
}

export function withPresets(config: HooksConfig): HooksConfig {
  const named = WRITTEN_OUT.filter((name) => config.namespaces?.[name] !== undefined);
  if (named.length === 0) return config;
  const completed = named.map((name) => [name, { preset: name, ...config.namespaces?.[name] }]);
  return { ...config, namespaces: { ...config.namespaces, ...Object.fromEntries(completed) } };
}
