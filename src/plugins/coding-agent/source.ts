import type { CodingAgentConfig } from '../../generated/source-coding-agent';
import { readJson } from '../../sdk/hooks/body';
import { Sender } from '../../sdk/hooks/sender';
import type { PluginContext } from '../../sdk/plugin';
import type { HookRequest, Source } from '../../sdk/source';
import { eventsOf } from './events';
import { readReport } from './report';

export function createSource(config: CodingAgentConfig, { name, clock }: PluginContext): Source {
  const { platform = name, harness = platform } = config;
  const sender = new Sender(config, clock);

  function verify(request: HookRequest): boolean {
    try {
      return sender.verify(request);
    } catch (refusal) {
      // Our hook command cannot sign with a secret that only the daemon has, or that changed while the request was
      // kept. It has shown that it can read the daemon's files, which is as good.
      if (request.local) return false;
      throw refusal;
    }
  }

  return {
    receive(request) {
      const verified = verify(request);
      const body = readJson(request);
      const report = readReport(body, sender.describe(request, body).deliveryId);
      return { events: report ? eventsOf(report, { platform, harness }, clock.now()) : [], verified };
    },
  };
}
