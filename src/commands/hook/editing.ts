import * as Args from '@oclif/core/args';
import * as Flags from '@oclif/core/flags';
import { AGENTS, type AgentName } from '../../services/hook/agents';

export const agentArg = Args.custom<AgentName>({
  description: 'The coding agent',
  options: Object.keys(AGENTS) as AgentName[],
})({ default: 'claude-code' });

export const dirFlag = Flags.string({
  summary: "Edit the settings of this working folder instead of the user's",
  helpValue: '<path>',
});
