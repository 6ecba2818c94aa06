import { splitPath } from '../../base/dot-path';
import type { WebhookSourceConfig } from '../../generated/source-webhook';
import type { Emission, Provenance } from '../../graph/event';
import type { Particulars } from '../../sdk/hooks/particulars';
import { replyWithIds, resultOf, Sender, textAt } from '../../sdk/hooks/sender';
import type { PluginContext } from '../../sdk/plugin';
import type { Source } from '../../sdk/source';

export function createSource(config: WebhookSourceConfig, { clock }: PluginContext): Source {
  const sender = new Sender(config, clock);
  const kindField = splitPath(config.event_type_field);

  function emissionOf(payload: unknown, { kind, deliveryId }: Particulars): Emission {
    const provenance: Provenance = {
      platform: 'webhook',
      platform_event: kind ?? textAt(payload, kindField) ?? 'unknown',
    };
    return { provenance, payload, deliveryId };
  }

  return {
    receive(request) {
      const verified = sender.verify(request);
      const lines = sender.readLines(request);
      if (lines) return { events: lines.map((line) => emissionOf(line.payload, line)), verified, reply: replyWithIds };
      const payload = sender.read(request);
      const particulars = sender.describe(request, payload);
      return resultOf(particulars, emissionOf(payload, particulars), verified);
    },
  };
}
