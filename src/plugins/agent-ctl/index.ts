import { type AgentCtlConfig, schema } from '../../generated/source-agent-ctl';
import { SESSION_KINDS } from '../../sdk/agents/lifecycle';
import { defineSource } from '../../sdk/source';

export const agentCtl = defineSource<AgentCtlConfig>({
  name: 'agent-ctl',
  aliases: ['@orgloop/connector-agent-ctl'],
  schema,
  intake: () => ({ poll: 'interval' }),
  types: ['resource.changed', 'actor.stopped'],
  kinds: () => SESSION_KINDS.filter((kind) => kind !== 'session.completed'),
  samples: () => import('./changes').then(({ samples }) => samples()),
  load: () => import('./source').then(({ createSource }) => createSource),
});
