import { schema } from '../../generated/transform-agent-gate';
import { defineTransform } from '../../sdk/transform';

export const agentGate = defineTransform({
  name: 'agent-gate',
  aliases: ['@orgloop/transform-agent-gate'],
  schema,
  failure: 'guard',
  external: true,
  meaning: () => () => ({ sometimes: 'fails' }),
  load: () => import('./agent-gate').then(({ createAgentGate }) => createAgentGate),
});
