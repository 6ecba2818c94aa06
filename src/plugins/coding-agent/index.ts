import { type CodingAgentConfig, schema } from '../../generated/source-coding-agent';
import { SESSION_KINDS } from '../../sdk/agents/lifecycle';
import { checkPushKeys, pushIntake, SIGNING_SECRET } from '../../sdk/hooks/push';
import { defineSource, type SourceDefinition } from '../../sdk/source';

/** With no `platform` here or in its config, a source's events are named after its id. */
function harness(name: string, platform?: string): SourceDefinition<CodingAgentConfig> {
  return defineSource<CodingAgentConfig>({
    name,
    aliases: [`@orgloop/connector-${name}`],
    schema,
    check: checkPushKeys,
    intake: pushIntake,
    types: ['resource.changed', 'actor.stopped'],
    kinds: () => [...SESSION_KINDS, 'tool.*'],
    variables: { secret: SIGNING_SECRET },
    samples: () => import('./events').then(({ samples }) => samples(name)),
    shapes: async (config) => (await import('./shapes')).shapesOf(config, name),
    async load() {
      const { createSource } = await import('./source');
      return (config, context) => createSource({ ...config, platform: config.platform ?? platform }, context);
    },
  });
}

export const codingAgent = harness('coding-agent');
export const claudeCode = harness('claude-code');
export const codex = harness('codex', 'codex');
export const opencode = harness('opencode', 'opencode');
export const pi = harness('pi', 'pi');
export const piRust = harness('pi-rust', 'pi-rust');
