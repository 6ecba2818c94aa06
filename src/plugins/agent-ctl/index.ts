import { type AgentCtlConfig, schema } from '../../generated/source-agent-ctl';
import { SESSION_KINDS } from '../../sdk/agents/lifecycle';
import { defineSource } from '../../sdk/source';

const KINDS = SESSION_KINDS.filter((kind) => kind !== 'session.completed');

export const agentCtl = defineSource<AgentCtlConfig>({
  name: 'agent-ctl',
  aliases: ['@orgloop/connector-agent-ctl'],
  schema,
  intake: () => ({ poll: 'interval' }),
  types: ['resource.changed', 'actor.stopped'],
  kinds: () => KINDS,
  shapes: async () => (await import('../../sdk/agents/lifecycle-shapes')).sessionShapes(KINDS),
  samples: () => import('./changes').then(({ samples }) => samples()),
  load: () => import('./source').then(({ createSource }) => createSource),
});
