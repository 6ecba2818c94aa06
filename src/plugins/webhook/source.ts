import { splitPath } from '../../base/dot-path';
import type { WebhookSourceConfig } from '../../generated/source-webhook';
import type { Provenance } from '../../graph/event';
import { Sender, textAt } from '../../sdk/hooks/sender';
import type { PluginContext } from '../../sdk/plugin';
import type { Source } from '../../sdk/source';

export function createSource(config: WebhookSourceConfig, { clock }: PluginContext): Source {
  const sender = new Sender(config, clock);
  const kindField = splitPath(config.event_type_field);
  return {
    receive(request) {
      const { payload, verified, kind, deliveryId, author, handshake } = sender.open(request);
      if (handshake) return { events: [], verified, reply: () => handshake };
      const provenance: Provenance = {
        platform: 'webhook',
        platform_event: kind ?? textAt(payload, kindField) ?? 'unknown',
      };
      if (author) provenance.author = author;
      return { events: [{ provenance, payload, deliveryId }], verified };
    },
  };
}
