// Whether each coding-agent source will hear from its agent.
import { nodesOf } from '../../graph/graph';
import { AGENTS, type AgentName } from '../hook/agents';
import { findInstalledHook } from '../hook/install';
import { type Check, checksOf, type Observations } from './check';

export function checkAgentHooks(observations: Observations): Promise<Check[]> {
  const { valid } = observations;
  const sources = (valid ? nodesOf(valid.graph, 'source') : []).filter(({ plugin }) => Object.hasOwn(AGENTS, plugin));
  return Promise.all(sources.map(({ name, plugin }) => checkHook(observations, name, plugin as AgentName)));
}

async function checkHook({ host, daemon }: Observations, name: string, agent: AgentName): Promise<Check> {
  const check = checksOf('dependency', `source.${name}`);
  const install = `orgloop hook install ${agent}`;
  const hook = await findInstalledHook(host, agent);
  if (!hook) {
    // The hook may be in the settings of a folder that the agent works in, which only its events can show.
    const isHeard = daemon?.status.sources.some((source) => source.name === name && source.events > 0);
    if (isHeard) return check('ok', 'Its hook is sending events');
    return check('warning', `${agent} has no hook that reports to this project`, install);
  }
  const { file, fault } = hook;
  if (!fault) return check('ok', `Its hook is installed in ${file}`);
  const events = fault.events.join(', ');
  if (fault.code === 'untrusted') {
    const fix = 'Start codex, and trust it under /hooks.';
    return check('error', `Codex skips the ${events} hook in ${file}, which has not been trusted`, fix);
  }
  const sessions = fault.events.some((event) => event.startsWith('Session')) ? ' --sessions' : '';
  return check('warning', `The hook in ${file} loses ${events} events`, install + sessions);
}
